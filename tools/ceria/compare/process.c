#include "process.h"

#include "allocate.h"
#include "common/timing.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a process has to tidy up before it is killed. mpirun takes a second to end its ranks. */
#define GRACE_MS 3000.0

static sigset_t awaited_signals, original_mask;

void catch_interruptions(void) {
    static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, no child could be waited for */
    sigemptyset(&awaited_signals);
    sigaddset(&awaited_signals, SIGCHLD);
    for (size_t i = 0; i < sizeof interruptions / sizeof *interruptions; i++) {
        struct sigaction action;
        if (sigaction(interruptions[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) /* as by nohup */
            sigaddset(&awaited_signals, interruptions[i]);
    }
    sigprocmask(SIG_BLOCK, &awaited_signals, &original_mask);
}

void release_interruptions(void) {
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

Scratch open_scratch(void) {
    FILE *file = tmpfile();
    Scratch scratch = {.descriptor = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1};
    if (scratch.descriptor < 0)
        err(EXIT_FAILURE, "cannot create a temporary file");
    fclose(file);
    snprintf(scratch.path, sizeof scratch.path, "/proc/%d/fd/%d", getpid(), scratch.descriptor);
    return scratch;
}

Bytes read_and_close(int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        err(EXIT_FAILURE, "cannot read a result");
    Bytes bytes = {allocated(malloc((size_t)status.st_size + 1)), 0};
    for (ssize_t count = 1; count > 0; bytes.size += (size_t)count) {
        count = pread(descriptor, bytes.start + bytes.size, (size_t)status.st_size - bytes.size,
                      (off_t)bytes.size);
        if (count < 0)
            err(EXIT_FAILURE, "cannot read a result");
    }
    bytes.start[bytes.size] = '\0';
    close(descriptor);
    return bytes;
}

static bool rewind_input(void) {
    struct stat status;
    return fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
           lseek(STDIN_FILENO, 0, SEEK_SET) == 0;
}

/* It leads a process group, so that its own children can be ended with it. Returns an error number. */
static int spawn(pid_t *child, char *const *argv, int output, int errors) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!rewind_input())
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &original_mask);
    int error = posix_spawnp(child, argv[0], &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* It stays a zombie, so that its number cannot go to another process before its group is killed. */
static bool has_ended(pid_t child) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == child;
}

/* False at the deadline, or on an interruption. */
static bool await_end(pid_t child, double deadline_ms, Process *process) {
    while (!has_ended(child)) {
        double left_ms = fmin(deadline_ms - now_ms(), 999);
        if (left_ms <= 0)
            return false;
        int received =
            sigtimedwait(&awaited_signals, NULL, &(struct timespec){.tv_nsec = (long)(left_ms * 1e6)});
        if (received > 0 && received != SIGCHLD) {
            process->interruption = received;
            return false;
        }
    }
    return true;
}

static void finish(pid_t child, double deadline_ms, Process *process) {
    if (!await_end(child, deadline_ms, process)) {
        process->is_late = !process->interruption;
        kill(-child, SIGTERM);
        await_end(child, now_ms() + GRACE_MS, process);
        kill(-child, SIGKILL);
    }
    waitpid(child, &process->status, 0);
}

bool run_process(char *const *argv, double timeout_s, Process *process) {
    *process = (Process){0};
    int output = open_scratch().descriptor, errors = open_scratch().descriptor;
    pid_t child;
    double start_ms = now_ms();
    int error = spawn(&child, argv, output, errors);
    if (error == 0)
        finish(child, timeout_s > 0 ? start_ms + 1e3 * timeout_s : INFINITY, process);
    process->total_ns = round(1e6 * (now_ms() - start_ms));
    process->output = read_and_close(output);
    process->errors = read_and_close(errors);
    errno = error;
    return error == 0;
}

void free_process(Process *process) {
    free(process->output.start);
    free(process->errors.start);
}
