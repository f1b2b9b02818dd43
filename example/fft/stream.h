/* Filters files, several at a time: while one picture comes back, the next are sent and filtered. */
#ifndef FFT_STREAM_H
#define FFT_STREAM_H

#include "filter.h"
#include "jobs.h"

/* One is uploaded, one filtered and one downloaded. */
enum { PICTURES_IN_FLIGHT = 3 };

typedef struct StreamSettings {
    bool is_plain;
    double cutoff;
    int repeats; /* further runs of each picture, whose median time is printed */
} StreamSettings;

/* A job that fails gets a line on standard error, and the rest go on. Returns whether all succeeded. */
bool run_stream(TaskManager *tm, JobList list, StreamSettings settings);

#endif
