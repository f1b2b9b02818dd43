/* The directory's work for ranks. Bytes always come from the memory that they were written in, and count as
 * valid from the moment that they are sent for: whoever needs them waits for them at the other end. */
#include "core/cluster.h"
#include "core/directory_state.h"
#include "core/relay.h"

/* Neighbours from one source travel together. */
struct convoy {
    struct directory *directory;
    int to, from;
    struct range range;
};

static void depart(struct convoy *convoy) {
    if (range_is_empty(convoy->range))
        return;
    ce_stats *stats = &convoy->directory->transfers;
    *(convoy->to == HOST_MEMORY     ? &stats->gathered_bytes
      : convoy->from == HOST_MEMORY ? &stats->scattered_bytes
                                    : &stats->direct_bytes) += range_bytes(convoy->range);
    struct cluster *cluster = convoy->directory->cluster;
    cluster->move(cluster, convoy->to, convoy->from, convoy->range);
}

static void board(struct convoy *convoy, const struct segment *segment, struct range range) {
    if (!segment_is_missing_from(segment, convoy->to))
        return;
    if (convoy->from != segment->source || convoy->range.end != range.start) {
        depart(convoy);
        convoy->from = segment->source;
        convoy->range.start = range.start;
    }
    convoy->range.end = range.end;
}

static void send_home(struct directory *directory, struct range rest) {
    struct convoy convoy = {directory, HOST_MEMORY, NO_MEMORY, {0, 0}};
    struct range range;
    for (const struct segment *segment; (segment = directory_next(directory, &rest, &range));)
        board(&convoy, segment, range);
    depart(&convoy);
}

static ce_status send_to_rank(struct directory *directory, struct range rest, int rank) {
    struct convoy convoy = {directory, rank, NO_MEMORY, {0, 0}};
    for (struct segment *segment; !range_is_empty(rest) && (segment = directory_piece(directory, rest));) {
        board(&convoy, segment, segment->range);
        if (segment->source != NO_MEMORY)
            segment_add_holder(segment, rank);
        rest.start = segment->range.end;
    }
    depart(&convoy);
    return range_is_empty(rest) ? CE_OK : error_no_memory();
}

static ce_status start_home(struct directory *directory, struct range range, int dropped, bool needs_bytes) {
    if (needs_bytes)
        send_home(directory, range);
    return directory_validate_host(directory, range, dropped);
}

/* If memory runs out, the bytes only come once more. */
void directory_copy_home(struct directory *directory, struct range range) {
    pthread_mutex_lock(&directory->mutex);
    start_home(directory, range, NO_MEMORY, true);
    directory_unlock(directory);
}

ce_status transfer_home(struct directory *directory, struct range range, int dropped, bool needs_bytes) {
    relay_lock(directory->cluster->relay);
    pthread_mutex_lock(&directory->mutex);
    ce_status status = start_home(directory, range, dropped, needs_bytes);
    directory_unlock(directory);
    /* Without a step, so that many ranges make one message. The wait for them takes one. */
    lock_give(&directory->cluster->relay->lock);
    return status;
}

struct awaited {
    struct cluster *cluster;
    bool is_marked;
    uint64_t mark;
};

static bool has_arrived(void *context) {
    struct awaited *awaited = context;
    if (!awaited->is_marked)
        awaited->mark = awaited->cluster->mark(awaited->cluster, NULL, INPUTS);
    awaited->is_marked = true;
    return awaited->cluster->has_passed(awaited->cluster, awaited->mark);
}

void directory_await_arrivals(struct directory *directory) {
    if (directory->cluster)
        relay_serve(directory->cluster->relay, has_arrived, &(struct awaited){.cluster = directory->cluster});
}

/* A piece has its own copy of a reduction, and the host has the real one. */
static bool is_used(struct ce_task *task, int list, uint32_t i, struct piece piece, int rank) {
    return list == INPUTS || piece.end == 0 || rank == HOST_MEMORY ||
           task_mode(task, i).reduction == CE_NO_REDUCTION;
}

static ce_status prepare_entry(struct directory *directory, int rank, struct range range, bool is_output,
                               bool needs_bytes) {
    if (rank == HOST_MEMORY)
        return start_home(directory, range, is_output ? ALL_MEMORIES : NO_MEMORY, needs_bytes);
    ce_status status = needs_bytes ? send_to_rank(directory, range, rank) : CE_OK;
    return status == CE_OK && is_output ? directory_assign(directory, range, rank) : status;
}

/* An output's range may hold other entries between its slices, so the inputs go first. */
ce_status directory_prepare_rank(struct directory *directory, int rank, struct ce_task *task,
                                 struct piece piece) {
    if (rank == HOST_MEMORY && directory_is_all_home(directory))
        return CE_OK;
    ce_status status = CE_OK;
    pthread_mutex_lock(&directory->mutex);
    for (int list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < task->counts[list] && status == CE_OK; i++)
            if (is_used(task, list, i, piece, rank))
                status = prepare_entry(directory, rank, piece_range(task, list, i, piece), list == OUTPUTS,
                                       needs_old_bytes(task, list, i));
    directory_unlock(directory);
    return status;
}

static size_t count_missing(struct directory *directory, int rank, struct ce_task *task, struct piece piece) {
    size_t missing = 0;
    for (int list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < task->counts[list]; i++)
            if (needs_old_bytes(task, list, i) && is_used(task, list, i, piece, rank))
                missing += directory_count_missing(directory, piece_range(task, list, i, piece), rank);
    return missing;
}

size_t directory_missing_on_rank(struct directory *directory, int rank, struct ce_task *task,
                                 struct piece piece) {
    pthread_mutex_lock(&directory->mutex);
    size_t missing = count_missing(directory, rank, task, piece);
    pthread_mutex_unlock(&directory->mutex);
    return missing;
}

/* The first few ranks in which a task's bytes were written, and how many of its outputs' bytes. */
enum { MAX_CANDIDATES = 6 };
struct candidates {
    int count;
    int ranks[MAX_CANDIDATES];
    size_t owned[MAX_CANDIDATES];
};

static void nominate(struct candidates *candidates, int rank, size_t owned) {
    int i = 0;
    while (i < candidates->count && candidates->ranks[i] != rank)
        i++;
    if (rank == NO_MEMORY || i == MAX_CANDIDATES)
        return;
    candidates->count += i == candidates->count;
    candidates->ranks[i] = rank;
    candidates->owned[i] += rank == HOST_MEMORY ? 0 : owned;
}

static void nominate_sources(struct directory *directory, struct candidates *candidates, struct range rest,
                             bool is_output) {
    size_t unlisted = range_bytes(rest);
    struct range range;
    for (const struct segment *segment; (segment = directory_next(directory, &rest, &range));) {
        nominate(candidates, segment->source, is_output ? range_bytes(range) : 0);
        unlisted -= range_bytes(range);
    }
    if (unlisted > 0)
        nominate(candidates, HOST_MEMORY, 0);
}

/* A rank's own outputs count once more, since the tasks that follow will want them there too. */
int directory_nearest_rank(struct directory *directory, struct ce_task *task) {
    if (directory_is_all_home(directory))
        return HOST_MEMORY;
    struct candidates candidates = {0};
    pthread_mutex_lock(&directory->mutex);
    for (int list = OUTPUTS; list >= INPUTS; list--)
        for (uint32_t i = 0; i < task->counts[list]; i++)
            nominate_sources(directory, &candidates, task_range(task, list, i), list == OUTPUTS);
    int nearest = candidates.ranks[0];
    int64_t least = INT64_MAX;
    for (int i = 0; candidates.count > 1 && i < candidates.count; i++) {
        int64_t cost = (int64_t)count_missing(directory, candidates.ranks[i], task, WHOLE_TASK) -
                       (int64_t)candidates.owned[i];
        nearest = cost < least ? candidates.ranks[i] : nearest;
        least = ce_least_(cost, least);
    }
    pthread_mutex_unlock(&directory->mutex);
    return nearest;
}

void directory_forget(struct directory *directory, struct range range) {
    if (!directory->cluster || range_bytes(range) < MIN_FORGOTTEN_BYTES)
        return;
    relay_lock(directory->cluster->relay);
    directory->cluster->forget(directory->cluster, range);
    relay_unlock(directory->cluster->relay);
}
