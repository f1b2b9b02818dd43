#include "core/ranks_state.h"

#include "core/directory.h"
#include "core/dispatch.h"
#include "core/observe.h"
#include "core/place.h"
#include "core/reduce.h"
#include "core/run.h"
#include "os/thread.h"

#include <string.h>

/* ---- Going out ---- */

static void count_flight(struct ranks *ranks, const struct ce_task *task, int rank, int change) {
    const struct errand *errand = errand_of(task);
    int workers = errand->is_split ? ranks->cluster->ranks[rank].workers : 1;
    ranks->loads[rank].flights += change * workers;
    ranks->loads[rank].flight_ns += change * workers * errand->guessed_ns;
}

static void start_on_host(struct ranks *ranks, struct ce_task *task) {
    place_chosen_on_cpu(task);
    task->job.seat = errand_of(task)->home_seat;
    relay_start(&ranks->relay, task, ranks->loads[0].flights <= ranks->cluster->ranks[0].workers);
}

/* False if there is no need: no bytes are on their way into the task's lists from `first_list` on. */
static bool park(struct ranks *ranks, struct ce_task *task, int first_list) {
    struct cluster *cluster = ranks->cluster;
    errand_of(task)->mark = cluster->mark(cluster, task, first_list);
    if (cluster->has_passed(cluster, errand_of(task)->mark))
        return false;
    task->job.next = ranks->parked;
    ranks->parked = &task->job;
    return true;
}

/* A task that fails here goes on all the same, or the bytes that it has sent for would outlive it. */
static void add_piece(struct ranks *ranks, struct ce_task *task, int rank, struct piece piece) {
    observe_subject(ranks->relay.worker, task);
    ce_status status = directory_prepare_rank(ranks->tm->directory, rank, task, piece);
    observe_subject(ranks->relay.worker, NULL);
    if (status != CE_OK)
        failure_raise_because(task, status, "");
    errand_of(task)->pieces++;
    count_flight(ranks, task, rank, 1);
}

static void issue_on_host(struct ranks *ranks, struct ce_task *task, struct piece piece) {
    add_piece(ranks, task, 0, piece);
    task->details->options.piece = piece;
    errand_of(task)->is_prepared = true;
    if (!park(ranks, task, INPUTS))
        start_on_host(ranks, task);
}

static void issue_elsewhere(struct ranks *ranks, struct ce_task *task, int rank, struct piece piece) {
    add_piece(ranks, task, rank, piece);
    ranks->cluster->run(ranks->cluster, rank, task, piece);
}

void ranks_issue(struct ranks *ranks, struct ce_task *task, int rank) {
    if (rank == 0)
        issue_on_host(ranks, task, WHOLE_TASK);
    else
        issue_elsewhere(ranks, task, rank, WHOLE_TASK);
}

/* Rounded up, so that the host always has some. */
static int64_t groups_for(int64_t length, int workers, int all_workers) {
    return length / all_workers * workers + (length % all_workers * workers + all_workers - 1) / all_workers;
}

struct piece ranks_piece_of(const struct ranks *ranks, const struct ce_task *task, int workers_before,
                            int rank) {
    const ce_geometry_ *geometry = &task->details->options.geometry;
    int64_t length = geometry->groups[piece_axis(geometry)];
    int workers = workers_before + ranks->cluster->ranks[rank].workers;
    return (struct piece){groups_for(length, workers_before, ranks->workers),
                          groups_for(length, workers, ranks->workers)};
}

/* The host goes last, since its workers then have the task's record. */
void ranks_issue_split(struct ranks *ranks, struct ce_task *task) {
    const struct cluster *cluster = ranks->cluster;
    errand_of(task)->is_split = true;
    errand_of(task)->guessed_ns /= ranks->workers;
    for (int rank = 1, before = 0; rank < cluster->size; rank++) {
        struct piece piece = ranks_piece_of(ranks, task, before += cluster->ranks[rank - 1].workers, rank);
        if (piece.first < piece.end)
            issue_elsewhere(ranks, task, rank, piece);
    }
    ranks->tm->split_tasks++;
    issue_on_host(ranks, task, ranks_piece_of(ranks, task, 0, 0));
}

/* ---- Coming back ---- */

static void finish(struct ranks *ranks, struct ce_task *task) {
    struct worker *self = ranks->relay.worker;
    task->details->options.is_relayed = errand_of(task)->is_prepared = false;
    task->details->options.piece = WHOLE_TASK;
    struct job *kept = run_finish(self, task);
    if (kept)
        dispatch(self, kept);
    ranks->pending--;
}

/* Merges a piece's copies into `into`, which is laid out like them, or else into the outputs. */
static void merge_copies(const TaskManager *tm, struct ce_task *task, char *into, char *copies) {
    size_t at = 0;
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; at += reduction_copy_bytes(task, i++)) {
        ce_buffer_ output = task_buffers(task, OUTPUTS)[i];
        if (reduction_copy_bytes(task, i) > 0)
            reduction_merge_copy(tm, task_mode(task, i), into ? (ce_buffer_){into + at, output.size} : output,
                                 (ce_buffer_){copies + at, output.size});
    }
}

/* The host's workers may still be at the outputs. */
static void keep_copies(const TaskManager *tm, struct ce_task *task, char *copies) {
    struct errand *errand = errand_of(task);
    if (errand->copies)
        merge_copies(tm, task, errand->copies, copies);
    else if ((errand->copies = memory_allocate(reduction_all_copy_bytes(task))))
        memcpy(errand->copies, copies, reduction_all_copy_bytes(task));
    else
        failure_raise_because(task, error_no_memory(), "");
}

static void land_piece(struct ranks *ranks, struct ce_task *task, int rank, int64_t ns) {
    struct errand *errand = errand_of(task);
    int64_t groups = geometry_groups(&task->details->options.geometry);
    count_flight(ranks, task, rank, -1);
    errand->work_ns += ns * ce_least_(groups, ranks->cluster->ranks[rank].workers);
    if (--errand->pieces > 0)
        return;
    if (errand->copies)
        merge_copies(ranks->tm, task, NULL, errand->copies);
    free(errand->copies);
    if (!task_failure(task))
        balance_learn(ranks, task, errand->work_ns);
    early_return(ranks, task);
    finish(ranks, task);
}

static void land_report(void *context, const struct report *report) {
    struct ranks *ranks = context;
    struct ce_task *task = report->task;
    if (report->status != CE_OK)
        failure_raise(task, error_set(report->status, "on rank %d, %s", report->rank, report->sentence));
    else if (errand_of(task)->is_split && task->details->options.reduces)
        keep_copies(ranks->tm, task, report->copies);
    if (!errand_of(task)->is_split) {
        atomic_fetch_add_explicit(&ranks->loads[report->rank].tasks_run, 1, memory_order_relaxed);
        atomic_fetch_add_explicit(&ranks->loads[0].tasks_run, 1, memory_order_relaxed);
    }
    land_piece(ranks, task, report->rank, report->ns);
}

/* ---- The step ---- */

/* While it has tasks the relay counts as a device at work, so nobody takes the manager for stuck. */
static void update_busy(struct ranks *ranks) {
    int change = (ranks->pending > 0) - ranks->relay.is_busy;
    if (change)
        ranks->tm->idle.awake_devices += change;
    ranks->relay.is_busy = ranks->pending > 0;
}

static void place(struct ranks *ranks, struct ce_task *task) {
    if (task_failure(task) && failure_applies(ranks->tm, task)) {
        finish(ranks, task);
        return;
    }
    ce_status status = ranks->cluster->introduce(ranks->cluster, task->definition);
    if (status == CE_OK && !balance_accept(ranks, task))
        status = error_no_memory();
    if (status != CE_OK) {
        failure_raise_because(task, status, "");
        finish(ranks, task);
    }
}

/* A task that was spawned during a wait must not overwrite what is returning early. */
static void accept(struct ranks *ranks, struct ce_task *task) {
    ranks->pending++;
    update_busy(ranks);
    if (ranks->cluster->has_passed(ranks->cluster, ranks->early_mark) || !park(ranks, task, OUTPUTS))
        place(ranks, task);
}

static void start_parked(struct ranks *ranks) {
    for (struct job **link = &ranks->parked, *job; (job = *link);) {
        struct ce_task *task = (struct ce_task *)job;
        if (ranks->cluster->has_passed(ranks->cluster, errand_of(task)->mark)) {
            *link = job->next;
            (errand_of(task)->is_prepared ? start_on_host : place)(ranks, task);
        } else {
            link = &job->next;
        }
    }
}

static bool take_tasks(struct ranks *ranks) {
    bool has_news = false;
    for (struct job *job = NULL; job || (job = relay_take(&ranks->relay)); has_news = true) {
        struct ce_task *task = (struct ce_task *)job;
        job = job->next;
        if (task->details->options.is_relayed)
            land_piece(ranks, task, 0, errand_of(task)->spent_ns);
        else
            accept(ranks, task);
    }
    return has_news;
}

static bool step(struct relay *relay, bool listens) {
    struct ranks *ranks = (struct ranks *)relay;
    struct cluster *cluster = ranks->cluster;
    char sentence[ERROR_BYTES];
    error_divert(sentence); /* the thread may be in a call that is about to return its own */
    bool has_news = listens && cluster->poll(cluster, land_report, ranks);
    if (has_news)
        start_parked(ranks);
    has_news |= take_tasks(ranks);
    if (has_news && ranks->queued > 0)
        balance_feed(ranks);
    cluster->flush(cluster);
    update_busy(ranks);
    error_divert(NULL);
    return has_news;
}

static void *thread_main(void *relay) {
    thread_rename(THREAD_PREFIX "relay", NULL);
    relay_serve(relay, NULL, NULL);
    return NULL;
}

ce_status ranks_open(TaskManager *tm) {
    struct cluster *cluster = tm->machine.cluster;
    struct ranks *ranks = memory_allocate_zeroed(sizeof *ranks + (size_t)cluster->size * sizeof(struct load));
    if (!ranks)
        return error_no_memory();
    ranks->relay.step = step;
    ranks->tm = tm;
    ranks->cluster = cluster;
    ranks->scatters = tm->scatters;
    cluster->ranks[0].workers = (int)ce_least_(tm->machine.spes, tm->cpus);
    for (int rank = 0; rank < cluster->size; rank++)
        ranks->workers += cluster->ranks[rank].workers;
    relay_attach(&ranks->relay, tm);
    cluster->relay = &ranks->relay;
    cluster->trace = tm->trace;
    int error = thread_start(&ranks->thread, NULL, WORKER_STACK_BYTES, thread_main, ranks);
    ranks->has_thread = !error;
    return error ? error_set(CE_ERR_BACKEND, "cannot start a thread: %s", strerror(error)) : CE_OK;
}

void ranks_close(TaskManager *tm) {
    struct ranks *ranks = tm->machine.cluster ? (struct ranks *)tm->relay : NULL;
    if (!ranks)
        return;
    relay_stop(&ranks->relay);
    if (ranks->has_thread)
        pthread_join(ranks->thread, NULL);
    ranks->cluster->relay = NULL;
    for (int rank = 0; rank < ranks->cluster->size; rank++)
        free(ranks->loads[rank].queue);
    free(ranks);
}

uint64_t ranks_tasks_run(const TaskManager *tm, int rank) {
    const struct ranks *ranks = tm->machine.cluster ? (const struct ranks *)tm->relay : NULL;
    return ranks ? atomic_load_explicit(&ranks->loads[rank].tasks_run, memory_order_relaxed) : 0;
}
