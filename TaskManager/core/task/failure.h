/* Why a task failed. The task and the dependants that it holds back share one record. */
#ifndef CORE_TASK_FAILURE_H
#define CORE_TASK_FAILURE_H

#include "containers/pool.h"
#include "core/task/history.h"
#include "core/task/task.h"

/* Why a body did not succeed. */
enum fault {
    FAULT_RETURNED,
    FAULT_NO_INPUT, /* these three: it asked for what the host had not declared */
    FAULT_NO_OUTPUT,
    FAULT_NO_LOCAL,
    FAULT_THREW,
    FAULT_DESCRIBED, /* by the calling thread's ce_error; the code is a ce_status */
};

/* What a body returned, and in which group if that is not 0. With any other fault, the code is not 0 either.
 */
struct outcome {
    int code;
    enum fault fault;
    int entry; /* the number of the input or output that it asked for */
    int64_t group[3];
    int ticket;
};

/* A party (see spawner_party) that has spawned one of a failure's tasks, or has heard of it. */
struct stake {
    pid_t party;
    bool has_heard;
    bool is_waived;        /* its tasks that were spawned after `waived_after` are not skipped */
    uint32_t waived_after; /* a sequence number in the scope */
};

struct failure {
    struct block link;
    size_t holders;
    const struct ce_task *origin;
    /* Failures that meet in one dependant are reported together, by the record that they lead to. */
    struct failure *leader;
    size_t followers;
    ce_status status;
    bool is_reported;
    uint32_t reported_after; /* the scope's latest spawn at the time */
    struct stake *stakes;
    size_t stake_count, stake_capacity;
    char sentence[ERROR_BYTES];
};

/* A failed or skipped task whose record has been reused. */
struct obituary {
    HTask task;
    char skipped_name[LABEL_BYTES]; /* empty if the failure was its own */
    struct failure *failure;
};

/* Failures are rare, so one lock guards them all. */
struct failures {
    struct lock lock;
    atomic_bool has_history, has_cancelled;
    struct pool pool;
    struct pool_cache cache;
    struct failure no_memory; /* stands in when no record can be had */
    struct history history;
    struct obituary *obituaries; /* the latest KEPT_SENTENCES, in a ring */
    size_t obituary_count;
    pid_t *creditors; /* the parties that have yet to hear of a failure which has been forgotten */
    atomic_size_t creditor_count;
    size_t creditor_capacity;
    unsigned generation; /* of the process that opened the manager */
};

/* A thread that waits. */
struct waiter {
    pid_t party;
    uint32_t sequence; /* of its scope's latest spawn */
    bool is_at_top;    /* the top level */
    bool is_last;      /* it is closing the manager, so it needs only what nobody has heard */
};

static inline struct failures *failures_of(const struct ce_task *task) {
    return slab_of(task)->owner;
}

void failures_close(struct failures *failures);

/* Fails `task` with the calling thread's ce_error, unless it has a failure of its own. Returns `status`. */
ce_status failure_raise(struct ce_task *task, ce_status status);

/* The same, with the task's name and `cause` put before the sentence. */
void failure_raise_because(struct ce_task *task, ce_status status, const char *cause);

/* The same for a task that is not spawned yet, with its name put before the sentence. */
ce_status failure_refuse(struct ce_task *task, ce_status status);

/* Raises the failure of a body that returned non-zero. */
ce_status failure_raise_outcome(struct ce_task *task, const struct outcome *outcome);

/* Gives one failure, CE_ERR_CANCELLED with that sentence, to those of the tasks that have neither ended nor
 * failed. None of them may be retired meanwhile. */
void failure_cancel(struct failures *failures, struct ce_task *const *tasks, size_t count,
                    const char *sentence);

/* Hands the failure of `from` to its successor. */
void failure_pass_on(const struct ce_task *from, struct ce_task *to);

/* Whether a ready task with a failure must be skipped. It is cleared if it was spawned after the report,
 * unless that went to another thread's wait for all, and its own thread has yet to hear. */
bool failure_applies(struct ce_task *task);

bool failure_is_unreported(const struct ce_task *task);
void failure_detach(struct ce_task *task);

ce_status failure_status(const struct ce_task *task);

/* Puts the task's failure in ce_error, and returns its status. */
ce_status failure_describe(const struct ce_task *task);

/* These two are for a stale handle. The second is like failure_describe, and gives CE_OK if the task
 * succeeded. */
bool failure_has_befallen(HTask t);
ce_status failure_recall(HTask t);

/* These need the scope's lock, and an ended task. */

/* If all who should have heard of the task's failure, enters it in the history. The task may then be retired.
 */
bool failure_close_case(struct ce_task *task);

/* The same whoever has heard. An unreported failure passes to `stone`. */
bool failure_bury(struct ce_task *task, struct ce_task *stone);

/* Describes the failure, and counts it as reported to the caller. */
ce_status failure_report(struct waiter waiter, const struct ce_task *task);

/* The same for each failure among the tasks that is unreported, or that the caller has a part in and
 * has not heard of; CE_OK if there is none. */
ce_status failure_report_all(struct failures *failures, struct waiter waiter, struct ce_task *const *tasks,
                             size_t task_count);

#endif
