/* The files' formats are those of proc(5). */
#include "os/bystanders.h"

#include "os/thread.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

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

/* The program's own name may begin in the same way. */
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
