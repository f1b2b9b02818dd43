/* Usage: refuse CALL deny|fill|kill COMMAND...
 * Runs the command with a system call that fails as in a container, fails as on a full disk, or kills it. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL(name)                                                                                           \
    { #name, SYS_##name, 0 }

static const struct call {
    const char *name;
    unsigned number, least_argument;
} calls[] = {CALL(get_mempolicy),
             CALL(set_mempolicy),
             CALL(mbind),
             CALL(sched_getaffinity),
             CALL(sched_setaffinity),
             CALL(fsync),
             CALL(linkat),
             CALL(membarrier),
             {"membarrier_but_query", SYS_membarrier, 1},
             {0}};

int main(int argc, char **argv) {
    const struct call *call = calls;
    while (argc > 3 && call->name && strcmp(call->name, argv[1]) != 0)
        call++;
    if (argc <= 3 || !call->name)
        errx(2, "expected a known call, an action and a command");
    unsigned action = strcmp(argv[2], "kill") == 0
                          ? SECCOMP_RET_KILL_PROCESS
                          : SECCOMP_RET_ERRNO | (strcmp(argv[2], "fill") == 0 ? ENOSPC : EPERM);
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, call->least_argument, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execvp(argv[3], argv + 3);
    err(2, "%s", argv[3]);
}
