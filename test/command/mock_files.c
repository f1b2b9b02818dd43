/* Preloaded, this sends fopen to the same path under MOCK_ROOT for the kernel's files on control groups. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library uses reserved names
FILE *fopen(const char *path, const char *mode) {
    FILE *(*real_fopen)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    if (!strstr(path, "cgroup") && !strstr(path, "mountinfo"))
        return real_fopen(path, mode);
    char mocked[PATH_MAX];
    snprintf(mocked, sizeof mocked, "%s%s", getenv("MOCK_ROOT"), path);
    return real_fopen(mocked, mode);
}
