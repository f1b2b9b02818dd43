/* How long tasks take on CPUs and on a GPU, as some traces show. These are the true times of a replay. Its
 * placer knows none of them, and has to learn as it does in a real run. */
#ifndef CERIA_REPLAY_TIMES_H
#define CERIA_REPLAY_TIMES_H

#include "trace/graph.h"

enum { ON_CPU, ON_GPU, SIDES };
enum { NO_TIME = -1 };

/* Of a whole task: on one core, and on one device. */
typedef struct Timing {
    int64_t ns[SIDES];
} Timing;

/* Tasks that agree in all but `ns` are alike. */
typedef struct Sample {
    uint32_t name, side;
    int64_t groups, bytes;
    uint64_t params;
    int64_t ns;
} Sample;

/* Zeroed, it is empty. */
typedef struct Times {
    ARRAY(Sample) samples;
} Times;

/* Adds a graph's tasks, by their names in `names`. Returns their own times, by task, for free(). */
Timing *times_add(Times *times, const Graph *graph, Trace *names);

/* After the last of those. */
void times_finish(Times *times);

/* Fills in what a task of the trace with the names lacks: from the median of those like it, or else in
 * proportion from the nearest in size. A side stays NO_TIME if no task of its name ran there. */
Timing times_complete(const Times *times, const Trace *trace, const Task *task, Timing own);

void times_free(Times *times);

#endif
