/* A program around OpenCL: its signals, and its ways to end. The argument names the case. */
#include <ceria/task.h>

/* It fails if parameter 0 is not 0. */
static int number(SchedTask *s, void *rbuf, void *wbuf) {
    ((CE_GLOBAL int32_t *)ce_get_output(s, wbuf, 0))[s->x] = (int32_t)s->x;
    return (int)ce_get_param(s, 0);
}
CE_DEFINE_TASK(number);

#ifndef CE_GPU_CODE
#include <ceria/ceria.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 300 };

static TaskManager *tm;
static const char *how = "";
static int32_t numbers[COUNT];

static void require(bool condition, const char *what) {
    if (condition)
        return;
    fprintf(stderr, "%s: %s (%s)\n", how, what, ce_error(NULL));
    _exit(1);
}

static bool is(const char *name) {
    return strcmp(how, name) == 0;
}

static HTask spawn_numbering(size_t count, int code, int where) {
    HTask t = ce_create_task(tm, CE_TASK(number));
    ce_set_output(t, 0, numbers, sizeof numbers);
    ce_set_param(t, 0, code);
    ce_set_cpu(t, where);
    ce_iterate(t, count, 1, 1);
    return t;
}

/* ---- Signals ---- */

static void early_handler(int signal) {}
static void late_handler(int signal) {}

static void check_thread(const char *path) {
    FILE *status = fopen(path, "r");
    bool is_named = false, is_first = false, blocks = false;
    for (char line[256]; status && fgets(line, sizeof line, status);) {
        is_named |= strncmp(line, "Name:\tceria", 11) == 0;
        is_first |= strncmp(line, "Pid:", 4) == 0 && strtol(line + 4, NULL, 10) == getpid();
        blocks |= strncmp(line, "SigBlk:", 7) == 0 && strtoull(line + 7, NULL, 16) >> (SIGTERM - 1) & 1;
    }
    /* NVIDIA's driver names its threads itself. */
    require(!status || (blocks != is_first && (is_named != is_first || !ce_get_info(tm).device_is_cpu)),
            path);
    if (status)
        fclose(status);
}

static void check_signals(void) {
    static char room[1 << 14];
    struct sigaction before[NSIG], after;
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    signal(SIGUSR1, early_handler);
    signal(SIGFPE, early_handler);
    signal(SIGHUP, SIG_IGN);
    for (int i = 1; i <= SIGSYS; i++)
        sigaction(i, NULL, &before[i]);
    require(ce_open(&tm, NULL) == CE_OK, "ce_open");
    HTask t = spawn_numbering(COUNT, 0, CE_GPU(0));
    usleep(20000); /* into the build */
    signal(SIGTERM, late_handler);
    before[SIGTERM].sa_handler = late_handler;
    require(ce_wait(t) == CE_OK, "ce_wait");
    for (int i = 1; i <= SIGSYS; i++)
        require(sigaction(i, NULL, &after) == 0 && after.sa_handler == before[i].sa_handler, strsignal(i));
    stack_t stack;
    require(sigaltstack(NULL, &stack) == 0 && stack.ss_sp == room, "the alternate stack");
    glob_t threads;
    require(glob("/proc/self/task/*/status", 0, NULL, &threads) == 0, "the list of threads");
    for (size_t i = 0; i < threads.gl_pathc; i++)
        check_thread(threads.gl_pathv[i]);
    require(ce_close(tm) == CE_OK, "ce_close");
}

/* ---- Ending ---- */

static void spawn_too_late(void) {
    require(ce_wait(spawn_numbering(COUNT, 0, CE_GPU(0))) == CE_OK, "a kernel that is compiled already");
    require(ce_wait(spawn_numbering(1, 0, CE_GPU(0))) == CE_ERR_BACKEND && strstr(ce_error(tm), "exiting"),
            "a launch of a new shape");
}

static void close_manager(void) {
    if (is("late"))
        spawn_too_late();
    if (is("failing"))
        require(ce_close(tm) == CE_ERR_TASK && strstr(ce_error(NULL), "returned 7"), "the failure");
    else
        require(ce_close(tm) == CE_OK && numbers[COUNT - 1] == COUNT - 1, "the result");
    puts("closed");
}

__attribute__((destructor)) static void close_in_destructor(void) {
    if (is("destructor"))
        close_manager();
}

static void *leave_work_pending(void *unused) {
    spawn_numbering(COUNT, is("failing") ? 7 : 0, CE_GPU(0));
    if (is("thread")) {
        usleep(50000); /* into the build */
        exit(0);
    }
    return NULL;
}

int main(int argc, char **argv) {
    how = argv[1];
    if (is("signals")) {
        check_signals();
        return puts("closed") < 0;
    }
    if (is("open"))
        puts("closed by nobody");
    else if (!is("destructor"))
        atexit(close_manager);
    require(ce_open(&tm, NULL) == CE_OK, "ce_open");
    pthread_t thread;
    if (is("thread") && pthread_create(&thread, NULL, leave_work_pending, NULL) == 0)
        pthread_join(thread, NULL);
    leave_work_pending(NULL);
    return 0;
}
#endif
