/* What a backend with several ranks gives the core. Rank 0 is the host, and each other rank is the memory of
 * that number. Every call needs the relay's lock, and none waits. A rank that cannot go on ends the job. */
#ifndef CORE_CLUSTER_H
#define CORE_CLUSTER_H

#include "core/task.h"

struct rank {
    int workers; /* how many tasks it runs at once */
    bool has_gpu;
};

/* The end of a task, or of a piece of one, on another rank. It is valid during one call. */
struct report {
    struct ce_task *task;
    int rank;
    ce_status status;
    const char *sentence; /* unless the status is CE_OK */
    int64_t ns;
    char *copies; /* of a piece: its own copy of each reduction, laid out as by reduction_copy_bytes */
};

struct cluster {
    int size;
    struct rank *ranks;
    /* The core sets these two, and the host's workers. The ranks add their events as they close. */
    struct relay *relay;
    struct trace *trace;
    /* Whether other ranks can find the task. Sets ce_error if not. */
    ce_status (*introduce)(struct cluster *cluster, const ce_definition *definition);
    /* Copies bytes straight from one rank to another. No running task may write them. */
    void (*move)(struct cluster *cluster, int to, int from, struct range range);
    /* Runs a task that was introduced, once the bytes on their way to it have arrived. */
    void (*run)(struct cluster *cluster, int rank, struct ce_task *task, struct piece piece);
    /* Lets every other rank free its copy. */
    void (*forget)(struct cluster *cluster, struct range range);
    /* Sends the commands so far, in one message to each rank. */
    void (*flush)(struct cluster *cluster);
    /* Takes what has come. False if that is nothing. */
    bool (*poll)(struct cluster *cluster, void (*land)(void *context, const struct report *report),
                 void *context);
    /* A mark for the moves to the host so far: those into the task's lists from `first_list` on or, without a
     * task, all. */
    uint64_t (*mark)(struct cluster *cluster, struct ce_task *task, int first_list);
    bool (*has_passed)(struct cluster *cluster, uint64_t mark);
};

#endif
