#include "core/memory/directory.h"

#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

/* Bytes with the same valid copies. Zeroed, it is as if it were not listed. */
struct segment {
    struct range range;
    int source; /* the memory that they were written in, which still has them; or NO_MEMORY */
    bool host_is_stale;
    uint64_t holders[]; /* a bit for each memory but the host's */
};

static size_t holder_bytes(const struct directory *directory) {
    return directory->segments.item_bytes - sizeof(struct segment);
}

static uint64_t bit_of(const struct memory *memory) {
    return UINT64_C(1) << memory->number % 64;
}

static bool is_valid_in(const struct segment *segment, const struct memory *memory) {
    return memory->number == HOST_MEMORY ? !segment->host_is_stale
                                         : segment->holders[memory->number / 64] & bit_of(memory);
}

static struct memory *memory_at(struct directory *directory, int number) {
    return directory->memories[number].memory;
}

static struct range_map *complete_in(struct directory *directory, const struct memory *memory) {
    return &directory->memories[memory->number].complete;
}

void directory_open(struct directory *directory) {
    pthread_mutex_init(&directory->mutex, NULL);
}

void directory_close(struct directory *directory) {
    for (size_t number = 0; number < directory->memory_count; number++)
        range_map_close(&directory->memories[number].complete);
    range_map_close(&directory->segments);
    pthread_mutex_destroy(&directory->mutex);
    free(directory->memories);
}

bool directory_add(struct directory *directory, struct memory *memory) {
    enum {
        LARGE_HASH_BITS = 16
    }; /* many workers have many ranges in use, and each is looked up several times */
    struct listing *memories = array_reserve(directory->memories, &directory->memory_capacity,
                                             directory->memory_count + 2, sizeof *memories);
    if (!memories)
        return false;
    directory->memories = memories;
    if (directory->memory_count == 0)
        memories[directory->memory_count++] =
            (struct listing){&directory->host, {.item_bytes = sizeof(struct range)}};
    memory->number = (int)directory->memory_count;
    memories[directory->memory_count++] = (struct listing){memory, {.item_bytes = sizeof(struct range)}};
    directory->segments.item_bytes =
        sizeof(struct segment) + (directory->memory_count / 64 + 1) * sizeof(uint64_t);
    directory->segments.tree_hash_bits =
        memory->index > 0 ? LARGE_HASH_BITS : directory->segments.tree_hash_bits;
    struct carrier **link = &directory->carriers;
    while (*link && *link != memory->carrier)
        link = &(*link)->next;
    *link = memory->carrier;
    return true;
}

void directory_lock(struct directory *directory) {
    pthread_mutex_lock(&directory->mutex);
}

void directory_unlock(struct directory *directory) {
    bool is_in_use = directory->segments.count + directory->complete_count > 0;
    if (is_in_use == directory_is_all_home(directory))
        atomic_store_explicit(&directory->is_in_use, is_in_use, memory_order_release);
    pthread_mutex_unlock(&directory->mutex);
}

static struct segment *first_segment(struct directory *directory, struct range range) {
    struct segment *segment = range_map_recall(&directory->segments, range);
    return segment ? segment : range_map_first(&directory->segments, range);
}

/* ---- What a memory lacks ---- */

/* Goes through the runs of a range that one memory lacks. */
struct search {
    struct range rest;
    size_t steps, most_steps;
    struct range run; /* the latest, all from one memory */
    int source;
};

/* The source of the first bytes of the rest, or NO_MEMORY if `to` does not lack them. *end is where they end.
 */
static int source_of_next(struct directory *directory, struct memory *to, struct range rest, uintptr_t *end) {
    const struct range *known =
        directory->complete_count ? range_map_first(complete_in(directory, to), rest) : NULL;
    if (known && known->start <= rest.start)
        return *end = range_intersection(rest, *known).end, NO_MEMORY;
    const struct segment *segment = first_segment(directory, rest);
    if (!segment || segment->range.start > rest.start)
        return *end = segment ? segment->range.start : rest.end,
               to->number == HOST_MEMORY ? NO_MEMORY : HOST_MEMORY;
    *end = range_intersection(rest, segment->range).end;
    return is_valid_in(segment, to) ? NO_MEMORY : segment->source;
}

static bool next_missing(struct directory *directory, struct memory *to, struct search *search) {
    search->source = NO_MEMORY;
    for (uintptr_t end = 0; !range_is_empty(search->rest) && search->steps < search->most_steps;
         search->steps++) {
        int source = source_of_next(directory, to, search->rest, &end);
        if (search->source != NO_MEMORY && source != search->source)
            break;
        search->run =
            (struct range){search->source == NO_MEMORY ? search->rest.start : search->run.start, end};
        search->source = source;
        search->rest.start = end;
    }
    return search->source != NO_MEMORY;
}

bool directory_lacks(struct directory *directory, struct memory *memory, struct range range) {
    return next_missing(directory, memory, &(struct search){range, .most_steps = SIZE_MAX});
}

bool directory_lists(struct directory *directory, struct range range) {
    return range_map_first(&directory->segments, range);
}

struct range directory_next_valid(struct directory *directory, const struct memory *memory,
                                  struct range range) {
    struct range run = NO_BYTES;
    for (const struct segment *segment; (segment = range_map_first(&directory->segments, range));) {
        if (!range_is_empty(run) && (segment->range.start != run.end || !is_valid_in(segment, memory)))
            break;
        if (is_valid_in(segment, memory))
            run = range_hull(run, range_intersection(range, segment->range));
        range.start = segment->range.end;
    }
    return run;
}

/* The segments that it has no time for count as those before them did. */
static size_t estimate_missing(struct directory *directory, struct memory *memory, struct range range) {
    struct search search = {range, .most_steps = MAX_ESTIMATED_SEGMENTS};
    size_t missing = 0;
    while (next_missing(directory, memory, &search))
        missing += range_bytes(search.run);
    return range_is_empty(search.rest) ? missing
                                       : (size_t)((double)missing * (double)range_bytes(range) /
                                                  (double)(search.rest.start - range.start));
}

size_t directory_missing_bytes(struct directory *directory, struct memory *memory, struct range range) {
    directory_lock(directory);
    size_t missing = estimate_missing(directory, memory, range);
    directory_unlock(directory);
    return missing;
}

/* The first few memories in which a task's bytes were written, and how many of its outputs' bytes. */
enum { MAX_CANDIDATES = 6 };
struct candidates {
    int count;
    struct memory *memories[MAX_CANDIDATES];
    size_t owned[MAX_CANDIDATES];
};

static void nominate(struct candidates *candidates, struct memory *memory, size_t owned) {
    int i = 0;
    while (i < candidates->count && candidates->memories[i] != memory)
        i++;
    if (i == MAX_CANDIDATES)
        return;
    candidates->count += i == candidates->count;
    candidates->memories[i] = memory;
    candidates->owned[i] += memory->number == HOST_MEMORY ? 0 : owned;
}

static void nominate_sources(struct directory *directory, const struct carrier *carrier, struct access access,
                             struct candidates *candidates) {
    struct range rest = access.range;
    for (int steps = 0; !range_is_empty(rest) && steps < MAX_ESTIMATED_SEGMENTS; steps++) {
        const struct segment *segment = first_segment(directory, rest);
        if (!segment || segment->range.start > rest.start)
            nominate(candidates, &directory->host, 0);
        if (!segment)
            return;
        struct memory *source = segment->source == NO_MEMORY ? NULL : memory_at(directory, segment->source);
        if (source)
            nominate(candidates, source->carrier == carrier ? source : &directory->host,
                     access.list == OUTPUTS ? range_bytes(range_intersection(rest, segment->range)) : 0);
        rest.start = segment->range.end;
    }
}

/* A memory's own outputs count once more, since the tasks that follow will want them there too. */
struct memory *directory_nearest(struct directory *directory, const struct carrier *carrier,
                                 struct ce_task *task) {
    if (directory_is_all_home(directory))
        return &directory->host;
    struct candidates candidates = {.memories = {&directory->host}};
    directory_lock(directory);
    FOR_EACH_OUTPUT (output, task, WHOLE_TASK)
        nominate_sources(directory, carrier, output, &candidates);
    FOR_EACH_ACCESS (input, task, WHOLE_TASK)
        if (input.list == INPUTS)
            nominate_sources(directory, carrier, input, &candidates);
    struct memory *nearest = candidates.memories[0];
    int64_t least = INT64_MAX;
    for (int i = 0; candidates.count > 1 && i < candidates.count; i++) {
        int64_t cost = -(int64_t)candidates.owned[i];
        FOR_EACH_ACCESS (access, task, WHOLE_TASK)
            if (access.needs_old_bytes)
                cost += (int64_t)estimate_missing(directory, candidates.memories[i], access.range);
        nearest = cost < least ? candidates.memories[i] : nearest;
        least = ce_least_(cost, least);
    }
    directory_unlock(directory);
    return nearest;
}

/* ---- Changes of validity ---- */

/* Some copy of `range` is about to stop being valid. */
static void note_loss(struct directory *directory, struct range range) {
    directory->losses++;
    for (size_t number = 0; directory->complete_count && number < directory->memory_count; number++) {
        struct range_map *complete = &directory->memories[number].complete;
        directory->complete_count -= complete->count;
        range_set_remove(complete, range);
        directory->complete_count += complete->count;
    }
}

/* Calls the host's copy the only one, as it is. */
static ce_status unlist(struct directory *directory, struct range rest) {
    note_loss(directory, rest);
    for (struct segment *segment; (segment = first_segment(directory, rest));) {
        if (!range_contains(rest, segment->range) &&
            !(segment = range_map_cut(&directory->segments, range_intersection(rest, segment->range))))
            return error_no_memory();
        range_map_erase(&directory->segments, segment);
    }
    return CE_OK;
}

/* With no memory, no copy is valid. */
ce_status directory_assign(struct directory *directory, struct memory *memory, struct range range) {
    if (memory && memory->number == HOST_MEMORY)
        return unlist(directory, range);
    note_loss(directory, range);
    for (struct segment *previous = NULL; !range_is_empty(range);) {
        struct segment *segment = range_map_cut(&directory->segments, range);
        if (!segment)
            return error_no_memory();
        memset(segment->holders, 0, holder_bytes(directory));
        if (memory)
            segment->holders[memory->number / 64] = bit_of(memory);
        segment->source = memory ? memory->number : NO_MEMORY;
        segment->host_is_stale = true;
        if (previous)
            range_map_absorb(&directory->segments, previous, segment);
        range.start = segment->range.end;
        previous = segment;
    }
    return CE_OK;
}

ce_status directory_assign_task(struct directory *directory, struct memory *memory, struct ce_task *task,
                                struct piece piece) {
    ce_status status = CE_OK;
    FOR_EACH_OUTPUT (output, task, piece)
        if (status == CE_OK && directory_moves(memory, output, piece))
            status = directory_assign(directory, memory, output.range);
    return status;
}

ce_status directory_discard(struct directory *directory, struct range range) {
    directory_lock(directory);
    ce_status status = directory->carriers ? directory_assign(directory, NULL, range) : CE_OK;
    directory_unlock(directory);
    return status;
}

/* ---- Copies ---- */

static ce_status copy_run(struct directory *directory, struct memory *to, struct memory *from,
                          struct range run) {
    struct carrier *carrier = from->number == HOST_MEMORY ? to->carrier : from->carrier;
    ce_status status = carrier->copy(carrier, to, from, run);
    while (status == CE_OK && !range_is_empty(run)) {
        struct segment *segment = range_map_cut(&directory->segments, run);
        if (!segment)
            return error_no_memory();
        if (to->number == HOST_MEMORY)
            segment->host_is_stale = false;
        else
            segment->holders[to->number / 64] |= bit_of(to);
        run.start = segment->range.end;
    }
    return status;
}

static void call_unlocked(struct directory *directory, void (*call)(struct carrier *),
                          struct carrier *carrier) {
    if (!call)
        return;
    directory_unlock(directory);
    call(carrier);
    directory_lock(directory);
}

static ce_status fetch(struct directory *directory, struct memory *to, struct range range);

/* Bytes of another carrier's come by way of the host. */
static ce_status fetch_run(struct directory *directory, struct memory *to, struct memory *from,
                           struct range run) {
    if (from->number == HOST_MEMORY || from->carrier == to->carrier)
        return copy_run(directory, to, from, run);
    struct carrier *carrier = from->carrier;
    if (to->number != HOST_MEMORY) {
        ce_status status = fetch(directory, &(struct memory){HOST_MEMORY, .carrier = to->carrier}, run);
        call_unlocked(directory, carrier->fence, carrier);
        return status == CE_OK ? copy_run(directory, to, &directory->host, run) : status;
    }
    call_unlocked(directory, carrier->lock, carrier);
    ce_status status = directory_write_back(directory, carrier, run, NULL);
    if (carrier->unlock)
        carrier->unlock(carrier);
    return status;
}

static ce_status fetch(struct directory *directory, struct memory *to, struct range range) {
    const struct segment *only = range_map_recall(&directory->segments, range);
    if (only && is_valid_in(only, to))
        return CE_OK;
    struct search search = {range, .most_steps = SIZE_MAX};
    uint64_t losses = directory->losses;
    ce_status status = CE_OK;
    while (status == CE_OK && next_missing(directory, to, &search))
        status = fetch_run(directory, to, memory_at(directory, search.source), search.run);
    /* Or else each reader of an array that was written word by word would look at every word. */
    if (status == CE_OK && search.steps > MAX_ESTIMATED_SEGMENTS / 2 && losses == directory->losses) {
        struct range_map *complete = complete_in(directory, to);
        directory->complete_count -= complete->count;
        range_set_add(complete, range);
        directory->complete_count += complete->count;
    }
    return status;
}

ce_status directory_write_back(struct directory *directory, struct carrier *carrier, struct range range,
                               struct memory *evicted) {
    ce_status status = CE_OK;
    for (struct search search = {range, .most_steps = SIZE_MAX};
         status == CE_OK && next_missing(directory, &directory->host, &search);)
        if (memory_at(directory, search.source)->carrier == carrier)
            status = copy_run(directory, &directory->host, memory_at(directory, search.source), search.run);
    if (status != CE_OK || !evicted)
        return status;
    note_loss(directory, range);
    for (struct segment *segment; (segment = range_map_first(&directory->segments, range));) {
        range.start = segment->range.end;
        segment->holders[evicted->number / 64] &= ~bit_of(evicted);
        segment->source = segment->source == evicted->number ? HOST_MEMORY : segment->source;
    }
    return CE_OK;
}

/* An output's range may hold other entries between its slices, so all of them come before any is assigned. */
ce_status directory_fetch_task(struct directory *directory, struct memory *memory, struct ce_task *task,
                               struct piece piece) {
    ce_status status = CE_OK;
    FOR_EACH_ACCESS (access, task, piece)
        if (status == CE_OK && access.needs_old_bytes && directory_moves(memory, access, piece))
            status = fetch(directory, memory, access.range);
    return status;
}

ce_status directory_prepare(struct directory *directory, struct memory *memory, struct ce_task *task,
                            struct piece piece) {
    if (memory->number == HOST_MEMORY && directory_is_all_home(directory))
        return CE_OK;
    directory_lock(directory);
    ce_status status = directory_fetch_task(directory, memory, task, piece);
    if (status == CE_OK)
        status = directory_assign_task(directory, memory, task, piece);
    directory_unlock(directory);
    return status;
}

ce_status directory_send_home(struct directory *directory, struct range range, ce_access access) {
    if (directory_is_all_home(directory) || range_is_empty(range))
        return CE_OK;
    directory_lock(directory);
    ce_status status = fetch(directory, &directory->host, range);
    if (access == CE_READ_WRITE && unlist(directory, range) != CE_OK) {
        status = CE_ERR_MEMORY;
        for (struct carrier *carrier = directory->carriers; carrier; carrier = carrier->next)
            if (carrier->distrust)
                carrier->distrust(carrier);
    }
    directory_unlock(directory);
    return status;
}

void directory_await(struct directory *directory) {
    for (struct carrier *carrier = directory->carriers; carrier; carrier = carrier->next)
        if (carrier->fence)
            carrier->fence(carrier);
}

void directory_forget(struct directory *directory, struct range range) {
    for (struct carrier *carrier = directory->carriers; carrier; carrier = carrier->next)
        if (carrier->forget)
            carrier->forget(carrier, range);
}
