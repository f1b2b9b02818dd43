#include "jobs.h"

#include "common/options.h"
#include "files/picture.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A job's use of a file. One that exists is known by its inode, whichever links lead to it. */
typedef struct Use {
    const Job *job;
    bool is_output, exists;
    dev_t device;
    ino_t inode;
} Use;

static void *must_have(void *memory) {
    if (!memory)
        err(EXIT_FAILURE, "cannot list the files");
    return memory;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static char *name_in_folder(const char *folder, const char *input, const char *extension) {
    const char *slash = strrchr(input, '/'), *name = slash ? slash + 1 : input, *dot = strrchr(name, '.');
    int stem = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char *path;
    return must_have(asprintf(&path, "%s%s%.*s.%s", folder, separator, stem, name, extension) < 0 ? NULL
                                                                                                  : path);
}

static const char *path_of(const Use *use) {
    return use->is_output ? use->job->output : use->job->input;
}

static Use use_of(const Job *job, bool is_output) {
    Use use = {.job = job, .is_output = is_output};
    struct stat status;
    if (stat(path_of(&use), &status) == 0)
        use = (Use){job, is_output, true, status.st_dev, status.st_ino};
    return use;
}

static int compare_files(const Use *a, const Use *b) {
    if (a->exists != b->exists)
        return a->exists - b->exists;
    if (!a->exists)
        return strcmp(path_of(a), path_of(b));
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

/* Of one file's uses, the inputs come first, and each kind is in the order of the command line. */
static int compare_uses(const void *left, const void *right) {
    const Use *a = left, *b = right;
    int order = compare_files(a, b);
    if (order == 0)
        order = a->is_output - b->is_output;
    return order != 0 ? order : (a->job > b->job) - (a->job < b->job);
}

static void refuse_clashes(JobList list) {
    size_t count = 2 * list.count;
    Use *uses = must_have(calloc(count, sizeof *uses));
    for (size_t i = 0; i < count; i++)
        uses[i] = use_of(&list.jobs[i / 2], i % 2);
    qsort(uses, count, sizeof *uses, compare_uses);
    for (const Use *use = uses + 1; use < uses + count; use++) {
        const Use *other = use - 1;
        if (!use->is_output || compare_files(other, use) != 0)
            continue;
        if (other->is_output)
            usage_error("'%s' and '%s' would both be written to '%s'", other->job->input, use->job->input,
                        use->job->output);
        usage_error("the output '%s' would overwrite the input '%s'", use->job->output, other->job->input);
    }
    free(uses);
}

JobList list_jobs(char *const *operands, const char *extension) {
    size_t count = 1;
    while (operands[count + 1])
        count++;
    const char *last = operands[count];
    bool is_one_file = count == 1 && is_output_name(last);
    if (is_one_file && extension)
        usage_error("--format is for a folder; the name '%s' gives its own", last);
    if (!is_one_file && !is_folder(last))
        usage_error(count == 1 ? "the output must be a folder or end in .pgm or .png, unlike '%s'"
                               : "several pictures need a folder that exists, and '%s' is not one",
                    last);

    JobList list = {count, must_have(calloc(count, sizeof *list.jobs))};
    for (size_t i = 0; i < count; i++)
        list.jobs[i] = (Job){operands[i],
                             is_one_file ? must_have(strdup(last))
                                         : name_in_folder(last, operands[i], extension ? extension : "png")};
    if (!is_one_file)
        refuse_clashes(list);
    return list;
}

void free_jobs(JobList list) {
    for (size_t i = 0; i < list.count; i++)
        free(list.jobs[i].output);
    free(list.jobs);
}
