/* Gives a ready task one of its candidates: the executor on which it is likely to end first, by what tasks
 * like it and their transfers have cost so far. Any thread may call these. */
#ifndef CORE_SCHEDULE_PLACER_H
#define CORE_SCHEDULE_PLACER_H

#include "core/memory/buffers.h"
#include "core/schedule/costs.h"
#include "core/schedule/executor.h"

enum { MAX_EXECUTORS = 16 };

struct placer {
    struct executor cpu; /* the first in the table */
    struct executor *executors[MAX_EXECUTORS];
    int count;
    unsigned away; /* a bit for each that has a memory of its own */
    /* What places there are, and how they are taken. */
    const char *backend_name;
    int spes, gpus, ranks;
    bool ignores_places;                 /* every one but CE_PPE means CE_ANY */
    bool stores_take_all;                /* but host tasks, and those on the PPE */
    const atomic_bool *has_spare_worker; /* some CPU worker sleeps that could work */

    struct buffers *buffers;
    struct costs *costs; /* these two only with a second executor */
    size_t annex;
    _Alignas(FALSE_SHARING_BYTES) _Atomic uint64_t split_tasks;
};

/* What the placer keeps in a task without a seat. */
struct placement {
    struct executor *executor; /* NULL until it is chosen */
    uint16_t candidates;       /* a bit for each executor that fits it best */
    uint8_t fit;
    bool is_timed, is_split;
    atomic_int pieces; /* that have not ended, less one */
    uint64_t key;      /* of its cost */
    int64_t units, busy_ns;
};

/* Before the first task, for an executor whose memory is in the directory. Sets ce_error if it fails. */
ce_status placer_add(struct placer *placer, struct records *records, struct executor *executor);

static inline struct placement *placement_of(const struct placer *placer, const struct ce_task *task) {
    return task_annex(task, placer->annex);
}

/* The executor whose limits bound a task that any of them may get. */
const struct executor *placer_strictest(const struct placer *placer, unsigned candidates);

/* How many tasks can run at once, on all the executors. */
int placer_width(const struct placer *placer);

/* For a ready task without a seat. The result is that of an executor's `submit`. */
bool placer_submit(struct placer *placer, struct ce_task *task);

/* For a candidate that has all of the task's pending predecessors in its queue. If the task would go
 * elsewhere, it stays unplaced, and the result is false. placer_submit follows as usual. */
bool placer_place_early(struct placer *placer, struct ce_task *task, struct executor *executor);

/* Submits a piece to each executor, in proportion to `weights` or, without them, to their widths. The first
 * goes last, and gives the result. */
bool placer_split(struct placer *placer, struct ce_task *task, struct executor *const *executors,
                  const int *weights, int count);

/* Notes the end of a piece or of the whole task, with its time on one executor, or 0 for none. True for the
 * last. */
#define SINCE_START (-1) /* of its body */
bool placer_end_piece(struct placer *placer, struct ce_task *task, int64_t ns);

/* For a whole task that its executor turns out to be unable to run: whether another is left, and then its
 * `submit`. */
bool placer_has_fallback(const struct placer *placer, const struct ce_task *task);
bool placer_fall_back(struct placer *placer, struct ce_task *task);

/* What teams share with the placer. */

/* The time for a memory to get the bytes that a piece lacks. */
int64_t placer_fetch_ns(struct placer *placer, struct memory *memory, struct ce_task *task,
                        struct piece piece);

/* How many tasks are likely to profit from moving this one's bytes. */
int placer_count_uses(struct placer *placer, struct ce_task *task);

#endif
