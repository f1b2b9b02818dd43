#include "replace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Target {
    char path[PATH_MAX]; /* where the symbolic links end */
    bool exists;
    struct stat status;
} Target;

/* Standard output or error, if the shell has sent it to the target; or else -1. */
static int redirected_to(const Target *target) {
    struct stat status;
    for (int file = STDOUT_FILENO; target->exists && file <= STDERR_FILENO; file++)
        if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_dev == target->status.st_dev &&
            status.st_ino == target->status.st_ino)
            return file;
    return -1;
}

static bool is_stream(const Target *target) {
    return target->exists && (!S_ISREG(target->status.st_mode) || redirected_to(target) >= 0);
}

/* Changes the last part of `path` to `name`, or all of it if `name` is absolute. */
static bool move_to_sibling(char path[PATH_MAX], const char *name) {
    const char *slash = strrchr(path, '/');
    size_t kept = slash && name[0] != '/' ? (size_t)(slash + 1 - path) : 0;
    if (kept + strlen(name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path + kept, name, strlen(name) + 1);
    return true;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static bool follow_links(char path[PATH_MAX]) {
    char link[PATH_MAX];
    for (ssize_t length; (length = readlink(path, link, sizeof link - 1)) > 0;) {
        link[length] = '\0';
        if (!move_to_sibling(path, link))
            return false;
    }
    return true;
}

static bool is_folder_writable(const Target *target) {
    char folder[PATH_MAX];
    memcpy(folder, target->path, sizeof folder);
    return move_to_sibling(folder, ".") && access(folder, W_OK | X_OK) == 0;
}

static bool find_target(const char *path, Target *target, Problem *problem) {
    *target = (Target){0};
    target->exists = stat(path, &target->status) == 0;
    if (!target->exists && errno != ENOENT) /* also stops a loop of links */
        return fail_with_errno(problem, "cannot write");
    if (target->exists && S_ISDIR(target->status.st_mode))
        return fail(problem, "cannot write: %s", strerror(EISDIR));
    if (target->exists && access(path, W_OK) != 0) /* a rename would ignore a read-only file's wish */
        return fail_with_errno(problem, "cannot write");
    if (is_stream(target))
        return true;
    return (move_to_sibling(target->path, path) && follow_links(target->path) &&
            is_folder_writable(target)) ||
           fail_with_errno(problem, "cannot write in its folder");
}

bool can_replace_file(const char *path, Problem *problem) {
    Target target;
    return find_target(path, &target, problem);
}

static bool write_all(int file, const char *contents, size_t size) {
    while (size > 0) {
        ssize_t written = write(file, contents, size);
        if (written < 0)
            return false;
        contents += written;
        size -= (size_t)written;
    }
    return true;
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

/* As far as allowed: only root may give a file away, and some file systems have no permissions. */
static void copy_permissions(int file, const Target *target) {
    const struct stat *old = &target->status;
    if (target->exists && fchown(file, old->st_uid, old->st_gid) != 0)
        (void)!fchown(file, (uid_t)-1, old->st_gid);
    fchmod(file, target->exists ? old->st_mode & ACCESSPERMS : new_file_mode());
}

static bool close_after(int file, bool is_written, Problem *problem) {
    if (!is_written)
        fail_with_errno(problem, "cannot write");
    if (close(file) != 0 && is_written)
        return fail_with_errno(problem, "cannot write");
    return is_written;
}

static bool write_stream(const char *path, const Target *target, const void *contents, size_t size,
                         Problem *problem) {
    int own = redirected_to(target), file = own >= 0 ? dup(own) : open(path, O_WRONLY);
    if (file < 0)
        return fail_with_errno(problem, "cannot open");
    return close_after(file, write_all(file, contents, size), problem);
}

/* Some file systems report a full disk only at the sync. */
static bool fill(int file, const Target *target, const void *contents, size_t size) {
    copy_permissions(file, target);
    return write_all(file, contents, size) && fsync(file) == 0;
}

/* A link cannot replace a file, so the new one first gets a name that its inode makes unique. */
static bool link_beside(int file, char temporary[PATH_MAX]) {
    struct stat status;
    char source[64], name[64];
    if (fstat(file, &status) != 0)
        return false;
    snprintf(source, sizeof source, "/proc/self/fd/%d", file);
    snprintf(name, sizeof name, ".ceria-%llu", (unsigned long long)status.st_ino);
    return move_to_sibling(temporary, name) &&
           linkat(AT_FDCWD, source, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) == 0;
}

/* A file without a name is gone if the program is killed. False if the system has none, or a write fails. */
static bool write_nameless(const Target *target, char temporary[PATH_MAX], const void *contents,
                           size_t size) {
    int file =
        move_to_sibling(temporary, ".") ? open(temporary, O_TMPFILE | O_WRONLY, S_IRUSR | S_IWUSR) : -1;
    if (file < 0)
        return false;
    bool is_linked = fill(file, target, contents, size) && link_beside(file, temporary);
    close(file);
    return is_linked;
}

static bool write_named(const Target *target, char temporary[PATH_MAX], const void *contents, size_t size,
                        Problem *problem) {
    int file = move_to_sibling(temporary, ".ceria-XXXXXX") ? mkstemp(temporary) : -1;
    if (file < 0)
        return fail_with_errno(problem, "cannot create a file in its folder");
    bool is_written = close_after(file, fill(file, target, contents, size), problem);
    if (!is_written)
        unlink(temporary);
    return is_written;
}

static bool write_and_rename(const Target *target, const void *contents, size_t size, Problem *problem) {
    char temporary[PATH_MAX];
    memcpy(temporary, target->path, sizeof temporary);
    if (!write_nameless(target, temporary, contents, size) &&
        !write_named(target, temporary, contents, size, problem))
        return false;
    bool is_done = rename(temporary, target->path) == 0 || fail_with_errno(problem, "cannot replace");
    if (!is_done)
        unlink(temporary);
    return is_done;
}

bool replace_file(const char *path, const void *contents, size_t size, Problem *problem) {
    Target target;
    if (!find_target(path, &target, problem))
        return false;
    return is_stream(&target) ? write_stream(path, &target, contents, size, problem)
                              : write_and_rename(&target, contents, size, problem);
}

/* Encoding goes to memory first, so that a named temporary file lives only for the length of one write. */
bool replace_file_by(const char *path, Encoder *encode, const void *subject, Problem *problem) {
    char *contents = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&contents, &size);
    if (!memory)
        return fail_with_errno(problem, "cannot encode");
    bool is_encoded = encode(memory, subject, problem);
    if (fclose(memory) != 0)
        is_encoded = fail_with_errno(problem, "cannot encode");
    bool is_written = is_encoded && replace_file(path, contents, size, problem);
    free(contents);
    return is_written;
}
