/* Which files the command line asks for. */
#ifndef FFT_JOBS_H
#define FFT_JOBS_H

#include <stddef.h>

typedef struct Job {
    const char *input;
    char *output;
} Job;

typedef struct JobList {
    size_t count;
    Job *jobs;
} JobList;

/* From INPUT OUTPUT or INPUT... FOLDER, ending in NULL. `extension` is for the files in a folder, and may be
 * NULL. Exits with a usage error if, in a folder, an output would replace an input or another output. */
JobList list_jobs(char *const *operands, const char *extension);

void free_jobs(JobList list);

#endif
