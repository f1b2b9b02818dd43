#include "os/thread.h"

#include <dirent.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

void thread_block_signals(sigset_t *previous) {
    static const int own_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof own_signals / sizeof *own_signals; i++)
        sigdelset(&blocked, own_signals[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, previous);
}

void thread_rename(const char *name, char previous[THREAD_NAME_BYTES]) {
    if (previous)
        prctl(PR_GET_NAME, previous);
    prctl(PR_SET_NAME, name);
}

static int add_thread_local_bytes(struct dl_phdr_info *file, size_t size, void *bytes) {
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum; part++)
        *(size_t *)bytes += part->p_type == PT_TLS ? part->p_memsz + part->p_align : 0;
    return 0;
}

int thread_start(pthread_t *thread, const cpu_set_t *cpus, size_t stack_bytes, void *(*main)(void *),
                 void *argument) {
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error)
        return error;
    dl_iterate_phdr(add_thread_local_bytes, &stack_bytes); /* glibc takes them out of the stack */
    sigset_t signals;
    char name[THREAD_NAME_BYTES] = "";
    thread_block_signals(&signals);
    thread_rename(THREAD_PREFIX "helper", name);
    error = pthread_attr_setstacksize(&attributes, stack_bytes);
    if (!error && cpus)
        error = pthread_attr_setaffinity_np(&attributes, sizeof *cpus, cpus);
    if (!error)
        error = pthread_create(thread, &attributes, main, argument);
    thread_rename(name, NULL);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    pthread_attr_destroy(&attributes);
    return error;
}

/* ---- Bystanders. The files' formats are those of proc(5). ---- */
enum { LINE_BYTES = 256 };

/* The line is empty if the file cannot be read. */
static void read_line(pid_t thread, const char *name, char line[LINE_BYTES]) {
    snprintf(line, LINE_BYTES, "/proc/self/task/%d/%s", (int)thread, name);
    FILE *file = fopen(line, "re");
    if (!file || !fgets(line, LINE_BYTES, file))
        line[0] = '\0';
    if (file)
        fclose(file);
}

/* A blocked thread shows its system call, then the arguments. The fourth of futex is its time limit. */
static bool waits_without_limit(pid_t thread) {
    char line[LINE_BYTES], *at = line;
    read_line(thread, "syscall", line);
    bool is_futex = strtol(at, &at, 10) == SYS_futex;
    for (int skipped = 0; skipped < 3; skipped++)
        strtoull(at, &at, 16);
    return is_futex && strtoull(at, NULL, 16) == 0;
}

/* A thread that has the program's name is the program's, even if that name begins with the prefix. */
static bool is_ours(pid_t thread) {
    char name[LINE_BYTES], program[LINE_BYTES];
    read_line(thread, "comm", name);
    read_line(getpid(), "comm", program);
    return strncmp(name, THREAD_PREFIX, strlen(THREAD_PREFIX)) == 0 && strcmp(name, program) != 0;
}

/* The first thread stays listed after its end, as a zombie. "ID (NAME) STATE ...". */
bool bystander_has_ended(pid_t thread) {
    char line[LINE_BYTES] = "";
    if (thread == getpid())
        read_line(thread, "stat", line);
    const char *name_end = strrchr(line, ')');
    return name_end ? name_end[2] == 'Z' : tgkill(getpid(), thread, 0) != 0 && errno == ESRCH;
}

bool bystanders_may_act(bool (*is_stuck)(pid_t thread, void *context), void *context) {
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return true;
    bool may_act = false;
    for (const struct dirent *entry; !may_act && (entry = readdir(folder));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        may_act = thread > 0 && thread != gettid() && !is_stuck(thread, context) && !is_ours(thread) &&
                  !waits_without_limit(thread) && !bystander_has_ended(thread);
    }
    closedir(folder);
    return may_act;
}
