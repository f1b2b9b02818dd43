/* Decides which rank runs a task. A ready task queues for the rank that has its bytes, and is sent only when
 * that rank has room. Until then a rank with less to do may take it, if it would end sooner there. */
#include "core/choose.h"
#include "core/directory.h"
#include "core/ranks_state.h"
#include "core/reduce.h"

/* ---- The queues ---- */

static bool goes_before(struct queued a, struct queued b) {
    return a.priority != b.priority ? a.priority > b.priority : comes_after(b.sequence, a.sequence);
}

/* Puts `item` in the hole at `at`, or wherever the heap's order takes it from there. */
static void settle(struct load *load, size_t at, struct queued item) {
    struct queued *heap = load->queue;
    for (; at > 0 && goes_before(item, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    for (size_t child; (child = 2 * at + 1) < load->queued; at = child) {
        child += child + 1 < load->queued && goes_before(heap[child + 1], heap[child]);
        if (!goes_before(heap[child], item))
            break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

static bool enqueue(struct ranks *ranks, struct load *load, struct ce_task *task) {
    struct queued *queue = array_reserve(load->queue, &load->capacity, load->queued + 1, sizeof *queue);
    if (!queue)
        return false;
    load->queue = queue;
    settle(load, load->queued++, (struct queued){task->details->options.priority, task->job.sequence, task});
    ranks->queued++;
    return true;
}

static struct ce_task *dequeue(struct ranks *ranks, struct load *load, size_t at) {
    struct ce_task *task = load->queue[at].task;
    if (at < --load->queued)
        settle(load, at, load->queue[load->queued]);
    ranks->queued--;
    return task;
}

/* ---- Costs ---- */

/* False if no such task has run yet. */
static bool guess_work(struct ranks *ranks, struct ce_task *task) {
    struct estimate estimate = costs_estimate(&ranks->costs, errand_of(task)->key, errand_of(task)->units);
    errand_of(task)->guessed_ns = estimate.samples ? estimate.mean_ns : UNKNOWN_TASK_NS;
    return estimate.samples > 0;
}

void balance_learn(struct ranks *ranks, const struct ce_task *task, int64_t ns) {
    costs_record(&ranks->costs, errand_of(task)->key, errand_of(task)->units, ns);
}

static int64_t moving_ns(struct ranks *ranks, struct ce_task *task, int rank, struct piece piece) {
    return (int64_t)directory_missing_on_rank(ranks->tm->directory, rank, task, piece) / RANK_BYTES_PER_NS;
}

/* ---- Splitting ---- */

/* How many tasks are likely to profit from moving this one's bytes. */
static int count_uses(TaskManager *tm, struct ce_task *task) {
    for (int list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < task->counts[list]; i++)
            if (buffers_is_kept(&tm->buffers, task_range(task, list, i)))
                return KEPT_BUFFER_USES;
    return 1 + choose_count_followers(task);
}

/* A launch of unknown length is split, since it may be the program's only one. */
static bool is_worth_splitting(struct ranks *ranks, struct ce_task *task, int nearest) {
    const struct cluster *cluster = ranks->cluster;
    if (!guess_work(ranks, task))
        return true;
    int64_t work_ns = ranks->queued ? 0 : errand_of(task)->guessed_ns, more_moving_ns = 0;
    for (int rank = 0, before = 0; rank < cluster->size; before += cluster->ranks[rank++].workers) {
        struct piece piece = ranks_piece_of(ranks, task, before, rank);
        more_moving_ns += piece.first < piece.end ? moving_ns(ranks, task, rank, piece) : 0;
    }
    more_moving_ns -= moving_ns(ranks, task, nearest, WHOLE_TASK);
    if (more_moving_ns > 0)
        more_moving_ns /= count_uses(ranks->tm, task);
    int64_t copies_ns = (int64_t)reduction_all_copy_bytes(task) / RANK_BYTES_PER_NS * (cluster->size - 1);
    return work_ns / cluster->ranks[nearest].workers - work_ns / ranks->workers >
           more_moving_ns + copies_ns + RANK_ROUND_TRIP_NS;
}

/* ---- Placing ---- */

static bool may_run_on(const struct ranks *ranks, const struct ce_task *task, int rank) {
    return !errand_of(task)->needs_gpu || ranks->cluster->ranks[rank].has_gpu;
}

static int next_in_turn(struct ranks *ranks, const struct ce_task *task) {
    do
        ranks->next_in_turn = (ranks->next_in_turn + 1) % ranks->cluster->size;
    while (!may_run_on(ranks, task, ranks->next_in_turn));
    return ranks->next_in_turn;
}

bool balance_accept(struct ranks *ranks, struct ce_task *task) {
    struct errand *errand = errand_of(task);
    errand->key = choose_key(task, true);
    errand->units = choose_units(task);
    int rank = errand->is_placed ? errand->rank : directory_nearest_rank(ranks->tm->directory, task);
    if (!errand->is_placed && !errand->needs_gpu && piece_can_share(task) &&
        (ranks->scatters || is_worth_splitting(ranks, task, rank))) {
        ranks_issue_split(ranks, task);
        return true;
    }
    if (!errand->is_placed && (ranks->scatters || !may_run_on(ranks, task, rank)))
        rank = next_in_turn(ranks, task);
    errand->is_placed |= ranks->scatters;
    return enqueue(ranks, &ranks->loads[rank], task);
}

/* A worker has one task to run and, if it `looks_ahead`, another whose bytes arrive meanwhile; or more, if
 * they would not last until the next batch. */
static bool has_room(const struct ranks *ranks, int rank, bool looks_ahead) {
    const struct load *load = &ranks->loads[rank];
    int workers = ranks->cluster->ranks[rank].workers;
    if (!looks_ahead || load->flights < 2 * workers)
        return looks_ahead || load->flights < workers;
    return load->flight_ns < (int64_t)workers * RANK_BACKLOG_NS &&
           load->flights < workers * MAX_FLIGHTS_A_WORKER;
}

static void issue(struct ranks *ranks, int from, size_t at, int to) {
    struct ce_task *task = dequeue(ranks, &ranks->loads[from], at);
    guess_work(ranks, task);
    ranks_issue(ranks, task, to);
}

/* How many tasks a worker of that rank would run before one that has so many ahead of it. */
static int64_t rounds_ahead(const struct ranks *ranks, int rank, size_t queued) {
    return ((int64_t)queued + ranks->loads[rank].flights) / ranks->cluster->ranks[rank].workers;
}

static int64_t longest_wait(const struct ranks *ranks, int rank) {
    size_t queued = ranks->loads[rank].queued;
    return queued ? rounds_ahead(ranks, rank, queued - 1) : -1;
}

static int busiest_rank(const struct ranks *ranks) {
    int busiest = 0;
    for (int rank = 1; rank < ranks->cluster->size; rank++)
        busiest = longest_wait(ranks, rank) > longest_wait(ranks, busiest) ? rank : busiest;
    return busiest;
}

/* Takes whichever of the victim's next few tasks gains most by it. False if none gains. */
static bool steal(struct ranks *ranks, int thief, int victim) {
    const struct load *load = &ranks->loads[victim];
    int64_t rounds = longest_wait(ranks, victim) - rounds_ahead(ranks, thief, 0), most_ns = 0;
    size_t best = 0;
    for (size_t at = 0; rounds > 0 && at < load->queued && at < STEAL_CANDIDATES; at++) {
        struct ce_task *task = load->queue[at].task;
        if (errand_of(task)->is_placed || !may_run_on(ranks, task, thief))
            continue;
        guess_work(ranks, task);
        if (errand_of(task)->guessed_ns < MIN_STOLEN_TASK_NS)
            break;
        int64_t gain_ns = rounds * errand_of(task)->guessed_ns - moving_ns(ranks, task, thief, WHOLE_TASK);
        best = gain_ns > most_ns ? at : best;
        most_ns = gain_ns > most_ns ? gain_ns : most_ns;
    }
    if (most_ns > 0)
        issue(ranks, victim, best, thief);
    return most_ns > 0;
}

/* Idle workers come first, or a rank would hoard what they could run now. */
void balance_feed(struct ranks *ranks) {
    int size = ranks->cluster->size;
    for (int looks_ahead = 0; looks_ahead <= 1; looks_ahead++) {
        for (int rank = 0; rank < size && ranks->queued > 0; rank++)
            while (ranks->loads[rank].queued > 0 && has_room(ranks, rank, looks_ahead))
                issue(ranks, rank, 0, rank);
        for (int rank = 0, victim = -1; rank < size && ranks->queued > 0; rank++) {
            if (!has_room(ranks, rank, looks_ahead))
                continue;
            victim = victim < 0 || ranks->loads[victim].queued == 0 ? busiest_rank(ranks) : victim;
            while (has_room(ranks, rank, looks_ahead) && steal(ranks, rank, victim)) {
            }
        }
    }
}
