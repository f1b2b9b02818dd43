#include "trace/draft.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The path of `name` in the same folder. False if there is none. */
static bool sibling_of(const char *path, const char *name, char sibling[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    return slash && snprintf(sibling, PATH_MAX, "%.*s/%s", (int)(slash - path), path, name) < PATH_MAX;
}

int draft_open(int old, const char *path) {
    struct stat status;
    char folder[PATH_MAX];
    if (fstat(old, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        !sibling_of(path, ".", folder))
        return -1;
    int draft = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (draft < 0)
        return -1;
    if (fchown(draft, status.st_uid, status.st_gid) != 0)
        (void)!fchown(draft, (uid_t)-1, status.st_gid);
    fchmod(draft, status.st_mode & ACCESSPERMS);
    return draft;
}

/* A link cannot overwrite, so the draft first gets a name that its inode makes unique. */
bool draft_replace(int draft, const char *path) {
    struct stat status;
    char source[64], name[64], named[PATH_MAX];
    if (fstat(draft, &status) != 0)
        return false;
    snprintf(source, sizeof source, "/proc/self/fd/%d", draft);
    snprintf(name, sizeof name, ".ceria-%ju", (uintmax_t)status.st_ino);
    if (!sibling_of(path, name, named) || linkat(AT_FDCWD, source, AT_FDCWD, named, AT_SYMLINK_FOLLOW) != 0)
        return false;
    if (rename(named, path) == 0)
        return true;
    unlink(named);
    return false;
}
