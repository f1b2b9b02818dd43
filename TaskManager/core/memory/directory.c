#include "core/memory/directory.h"

#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

void directory_open(struct directory *directory) {
    pthread_mutex_init(&directory->mutex, NULL);
    directory->spare.item_bytes = sizeof(struct range);
}

void directory_close(struct directory *directory) {
    for (size_t number = 0; number < directory->memory_count; number++) {
        range_map_close(&directory->memories[number].complete);
        footprint_map_close(&directory->memories[number].history);
    }
    footprint_map_close(&directory->segments);
    range_map_close(&directory->spare);
    pthread_mutex_destroy(&directory->mutex);
    free(directory->memories);
    free(directory->draft);
}

static void add_listing(struct directory *directory, struct memory *memory) {
    memory->number = (int)directory->memory_count++;
    directory->memories[memory->number] =
        (struct listing){memory, {.item_bytes = sizeof(struct range)}, repeats_new_history()};
}

bool directory_add(struct directory *directory, struct memory *memory) {
    /* Many workers have many ranges in use, and each is looked up several times. */
    enum { LARGE_HASH_BITS = 16 };
    struct listing *memories = array_reserve(directory->memories, &directory->memory_capacity,
                                             directory->memory_count + 2, sizeof *memories);
    if (!memories)
        return false;
    directory->memories = memories;
    size_t record_bytes = sizeof(struct validity) + (directory->memory_count / 64 + 1) * sizeof(uint64_t);
    struct validity *draft = memory_allocate(record_bytes);
    if (!draft)
        return false;
    free(directory->draft);
    directory->draft = draft;
    if (directory->memory_count == 0)
        add_listing(directory, &directory->host);
    add_listing(directory, memory);
    int hash_bits = memory->index > 0 ? LARGE_HASH_BITS : directory->segments.stretches.tree_hash_bits;
    directory->segments = footprint_map_of(record_bytes);
    directory->segments.stretches.tree_hash_bits = hash_bits;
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
    bool is_in_use = !footprint_map_is_empty(&directory->segments) || directory->complete_count > 0 ||
                     directory->spare.count > 0;
    if (is_in_use == directory_is_all_home(directory))
        atomic_store_explicit(&directory->is_in_use, is_in_use, memory_order_release);
    pthread_mutex_unlock(&directory->mutex);
}

/* ---- Questions ---- */

struct footprint directory_next_uncertain(struct directory *directory, const struct memory *memory,
                                          const struct footprint *footprint, struct range *rest) {
    struct range_map *complete = &directory->memories[memory->number].complete;
    const struct range *known = range_map_first(complete, *rest);
    for (; known && known->start <= rest->start; known = range_map_first(complete, *rest))
        rest->start = known->end;
    struct range run = {rest->start, known && footprint_is_run(footprint) ? known->start : rest->end};
    rest->start = run.end;
    return range_is_empty(run)           ? (struct footprint){0}
           : footprint_is_run(footprint) ? footprint_of_range(run)
                                         : *footprint;
}

static bool is_not_lacking(void *memory, const struct footprint *part, const void *copies) {
    return copies_source_for(copies, memory) == NO_MEMORY;
}

bool directory_lacks(struct directory *directory, struct memory *memory, struct footprint footprint) {
    struct range rest = footprint_hull(&footprint);
    for (struct footprint part;
         (part = directory_next_uncertain(directory, memory, &footprint, &rest)).bytes;)
        if (!footprint_map_visit(&directory->segments, &part, is_not_lacking, memory))
            return true;
    return false;
}

static bool is_not_held(void *memory, const struct footprint *part, const void *copies) {
    return !copies_include(copies, memory);
}

bool directory_holds_any(struct directory *directory, struct memory *memory, struct footprint footprint) {
    return !footprint_map_visit(&directory->segments, &footprint, is_not_held, memory);
}

/* Goes through the parts of a footprint that one memory has or lacks. */
struct search {
    struct gathering gathering;
    struct directory *directory;
    struct memory *memory;
    const struct carrier *carrier; /* may be NULL; or else only bytes that are in its memories count */
    size_t steps;
    ce_status status;
    footprint_taker *take;
    void *context;
};

static intptr_t key_if_held(struct gathering *gathering, const void *copies) {
    return copies_include(copies, ((struct search *)gathering)->memory);
}

static bool take_held(struct gathering *gathering, const struct footprint *part, intptr_t key) {
    struct search *search = (struct search *)gathering;
    return (search->status = search->take(search->context, part)) == CE_OK;
}

ce_status directory_each_held(struct directory *directory, struct memory *memory, struct footprint footprint,
                              footprint_taker *take, void *context) {
    struct search search = {{key_if_held, take_held, 0}, .memory = memory, .take = take, .context = context};
    footprint_map_gather(&directory->segments, &footprint, &search.gathering);
    return search.status;
}

/* ---- Changes of validity ---- */

void directory_note_loss(struct directory *directory, const struct footprint *footprint) {
    directory->losses++;
    for (struct carrier *carrier = directory->carriers; carrier; carrier = carrier->next)
        if (carrier->early.bytes && footprint->bytes && footprints_overlap(&carrier->early, footprint))
            carrier->is_overtaken = true;
    for (size_t number = 0; directory->complete_count && number < directory->memory_count; number++) {
        struct range_map *complete = &directory->memories[number].complete;
        directory->complete_count -= complete->count;
        range_set_remove(complete, footprint_hull(footprint));
        directory->complete_count += complete->count;
    }
}

struct validity *directory_draft(struct directory *directory, const struct validity *copies) {
    size_t bytes = footprint_map_value_bytes(&directory->segments);
    return copies ? memcpy(directory->draft, copies, bytes) : memset(directory->draft, 0, bytes);
}

ce_status directory_assign(struct directory *directory, struct memory *memory, struct footprint footprint) {
    struct validity *copies = NULL;
    if (!memory || memory->number != HOST_MEMORY) {
        copies = directory_draft(directory, NULL);
        *copies = (struct validity){memory ? memory->number : NO_MEMORY, true};
        if (memory)
            copies_add(copies, memory);
    }
    directory_note_loss(directory, &footprint);
    return footprint_map_set(&directory->segments, &footprint, copies) ? CE_OK : error_no_memory();
}

ce_status directory_assign_access(struct directory *directory, struct memory *memory, struct ce_task *task,
                                  struct access access) {
    ce_status status = CE_OK;
    FOR_EACH_FOOTPRINT (walk, task, access)
        if ((status = directory_assign(directory, memory, walk.footprint)) != CE_OK)
            break;
    return status;
}

ce_status directory_assign_task(struct directory *directory, struct memory *memory, struct ce_task *task,
                                struct piece piece) {
    ce_status status = CE_OK;
    FOR_EACH_OUTPUT (output, task, piece)
        if (status == CE_OK && directory_moves(memory, output, piece))
            status = directory_assign_access(directory, memory, task, output);
    return status;
}

ce_status directory_discard(struct directory *directory, struct footprint footprint) {
    directory_lock(directory);
    ce_status status = directory->carriers ? directory_assign(directory, NULL, footprint) : CE_OK;
    directory_unlock(directory);
    return status;
}

struct change {
    struct directory *directory;
    const struct memory *memory;
};

static bool gain_copy(void *context, const struct footprint *part, const void *old) {
    const struct change *change = context;
    struct validity *copies = directory_draft(change->directory, old);
    copies_add(copies, change->memory);
    return footprint_map_set(&change->directory->segments, part, copies);
}

/* The host has them too. */
static bool lose_copy(void *context, const struct footprint *part, const void *old) {
    const struct change *change = context;
    if (!copies_include(old, change->memory))
        return true;
    struct validity *copies = directory_draft(change->directory, old);
    copies_remove(copies, change->memory);
    copies->source = copies->source == change->memory->number ? HOST_MEMORY : copies->source;
    return footprint_map_set(&change->directory->segments, part, copies);
}

static ce_status change_copies(struct directory *directory, const struct footprint *footprint,
                               part_visitor *change, const struct memory *memory) {
    return footprint_map_visit(&directory->segments, footprint, change, &(struct change){directory, memory})
               ? CE_OK
               : error_no_memory();
}

void directory_pin_to_host(struct directory *directory, struct range range) {
    enum { LARGEST_PAGE = 64 << 10 };
    if (directory->spare.count > 0 && range_map_first(&directory->spare, range))
        range_set_remove(&directory->spare, (struct range){range.start / LARGEST_PAGE * LARGEST_PAGE,
                                                           range.end < UINTPTR_MAX - LARGEST_PAGE
                                                               ? round_up(range.end, LARGEST_PAGE)
                                                               : UINTPTR_MAX});
}

ce_status directory_add_copy(struct directory *directory, struct memory *memory, struct footprint footprint) {
    return change_copies(directory, &footprint, gain_copy, memory);
}

/* ---- Copies ---- */

static ce_status copy_part(struct directory *directory, struct memory *to, struct memory *from,
                           const struct footprint *part) {
    struct carrier *carrier = from->number == HOST_MEMORY ? to->carrier : from->carrier;
    ce_status status = carrier->copy(carrier, to, from, part);
    if (status != CE_OK)
        return status;
    if (to->number == HOST_MEMORY && carrier->is_overtaken)
        return CE_ERR_CANCELLED;
    if (from->number == HOST_MEMORY && directory->notes_repeats)
        repeats_note_sent(&directory->repeats, &directory->memories[to->number].history, part);
    return change_copies(directory, part, gain_copy, to);
}

static void call_unlocked(struct directory *directory, void (*call)(struct carrier *),
                          struct carrier *carrier) {
    if (!call)
        return;
    directory_unlock(directory);
    call(carrier);
    directory_lock(directory);
}

static ce_status fetch(struct directory *directory, struct memory *to, const struct carrier *carrier,
                       const struct footprint *footprint);

/* Bytes of another carrier's come by way of the host. */
static ce_status fetch_part(struct directory *directory, struct memory *to, struct memory *from,
                            const struct footprint *part) {
    if (from->number == HOST_MEMORY || from->carrier == to->carrier)
        return copy_part(directory, to, from, part);
    struct carrier *carrier = from->carrier;
    if (to->number != HOST_MEMORY) {
        ce_status status =
            fetch(directory, &(struct memory){HOST_MEMORY, .carrier = to->carrier}, NULL, part);
        call_unlocked(directory, carrier->fence, carrier);
        return status == CE_OK ? copy_part(directory, to, &directory->host, part) : status;
    }
    call_unlocked(directory, carrier->lock, carrier);
    ce_status status = directory_write_back(directory, carrier, *part);
    if (carrier->unlock)
        carrier->unlock(carrier);
    return status;
}

/* One more than the number of the source. */
static intptr_t key_if_lacking(struct gathering *gathering, const void *copies) {
    struct search *search = (struct search *)gathering;
    int source = copies_source_for(copies, search->memory);
    search->steps++;
    return source == NO_MEMORY || (search->carrier &&
                                   directory_memory(search->directory, source)->carrier != search->carrier)
               ? 0
               : source + 1;
}

static bool take_lacking(struct gathering *gathering, const struct footprint *part, intptr_t key) {
    struct search *search = (struct search *)gathering;
    search->status = fetch_part(search->directory, search->memory,
                                directory_memory(search->directory, (int)key - 1), part);
    return search->status == CE_OK;
}

static ce_status fetch(struct directory *directory, struct memory *to, const struct carrier *carrier,
                       const struct footprint *footprint) {
    struct search search = {{key_if_lacking, take_lacking, 0}, directory, to, .carrier = carrier};
    uint64_t losses = directory->losses;
    struct range rest = footprint_hull(footprint);
    for (struct footprint part; (part = directory_next_uncertain(directory, to, footprint, &rest)).bytes;)
        if (!footprint_map_gather(&directory->segments, &part, &search.gathering))
            return search.status;
    /* Or else each reader of an array that was written word by word would look at every word. */
    if (search.steps > MAX_ESTIMATED_SEGMENTS / 2 && losses == directory->losses && !carrier &&
        footprint_is_run(footprint)) {
        struct range_map *complete = &directory->memories[to->number].complete;
        directory->complete_count -= complete->count;
        range_set_add(complete, footprint_hull(footprint));
        directory->complete_count += complete->count;
    }
    return CE_OK;
}

ce_status directory_fetch(struct directory *directory, struct memory *memory, struct footprint footprint) {
    return fetch(directory, memory, NULL, &footprint);
}

ce_status directory_write_back(struct directory *directory, struct carrier *carrier,
                               struct footprint footprint) {
    return fetch(directory, &(struct memory){HOST_MEMORY, .carrier = carrier}, carrier, &footprint);
}

ce_status directory_evict(struct directory *directory, struct memory *memory, struct footprint footprint) {
    ce_status status = directory_write_back(directory, memory->carrier, footprint);
    if (status != CE_OK)
        return status;
    directory_note_loss(directory, &footprint);
    /* ce_keep would not have helped. */
    footprint_map_set(&directory->memories[memory->number].history, &footprint, NULL);
    return change_copies(directory, &footprint, lose_copy, memory);
}

/* After a failure the host still lacks the bytes, and whoever needs them tries again. */
void directory_return_early(struct directory *directory, struct carrier *carrier,
                            struct footprint footprint) {
    carrier->early = footprint;
    directory_write_back(directory, carrier, footprint);
    carrier->early.bytes = 0;
    carrier->is_overtaken = false;
}

APART static ce_status fetch_entry(struct directory *directory, struct memory *to, struct ce_task *task,
                                   int list, uint32_t i, struct piece piece) {
    struct access access = task_access(task, list, i, piece);
    if (!access.needs_old_bytes || !directory_moves(to, access, piece))
        return CE_OK;
    uint64_t before = repeats_bytes(&directory->repeats);
    ce_status status = CE_OK;
    FOR_EACH_FOOTPRINT (walk, task, access)
        if ((status = fetch(directory, to, NULL, &walk.footprint)) != CE_OK)
            break;
    uint64_t repeated = repeats_bytes(&directory->repeats) - before;
    if (repeated > directory->repeats.culprit.bytes)
        directory->repeats.culprit = (struct culprit){repeated, task_name(task), list_name(list), i};
    return status;
}

ce_status directory_fetch_task(struct directory *directory, struct memory *memory, struct ce_task *task,
                               struct piece piece) {
    for (int list = 0; list < LISTS; list++) {
        for (uint32_t i = 0; i < task->counts[list]; i++) {
            struct footprint entry = footprint_of_range(task_range(task, list, i));
            const struct validity *all = footprint_map_recall(&directory->segments, &entry);
            ce_status status = all && copies_include(all, memory)
                                   ? CE_OK
                                   : fetch_entry(directory, memory, task, list, i, piece);
            if (status != CE_OK)
                return status;
        }
    }
    return CE_OK;
}

ce_status directory_prepare(struct directory *directory, struct memory *memory, struct ce_task *task,
                            struct piece piece) {
    if (memory->number == HOST_MEMORY && directory_is_all_home(directory))
        return CE_OK;
    directory_lock(directory);
    if (memory == &directory->host && directory->spare.count > 0)
        FOR_EACH_ACCESS (access, task, piece)
            directory_pin_to_host(directory, access.range);
    ce_status status = directory_fetch_task(directory, memory, task, piece);
    if (status == CE_OK)
        status = directory_assign_task(directory, memory, task, piece);
    directory_unlock(directory);
    return status;
}

/* ---- Bytes that go home ---- */

static intptr_t key_if_written_away(struct gathering *gathering, const void *copies) {
    return copies_source(copies) > HOST_MEMORY ? copies_source(copies) : 0;
}

static bool note_return(struct gathering *gathering, const struct footprint *part, intptr_t source) {
    repeats_note_returned(&((struct search *)gathering)->directory->memories[source].history, part);
    return true;
}

static ce_status send_home(struct directory *directory, struct footprint footprint, ce_access access,
                           bool could_be_kept) {
    if (directory_is_all_home(directory) || footprint.bytes == 0)
        return CE_OK;
    directory_lock(directory);
    directory_pin_to_host(directory, footprint_hull(&footprint));
    ce_status status = fetch(directory, &directory->host, NULL, &footprint);
    if (access == CE_READ_WRITE && could_be_kept && directory->notes_repeats)
        footprint_map_gather(
            &directory->segments, &footprint,
            &(struct search){{key_if_written_away, note_return, 0}, .directory = directory}.gathering);
    if (access == CE_READ_WRITE && directory_assign(directory, &directory->host, footprint) != CE_OK) {
        status = CE_ERR_MEMORY;
        for (struct carrier *carrier = directory->carriers; carrier; carrier = carrier->next)
            if (carrier->distrust)
                carrier->distrust(carrier);
    }
    directory_unlock(directory);
    return status;
}

ce_status directory_send_home(struct directory *directory, struct footprint footprint, ce_access access) {
    return send_home(directory, footprint, access, false);
}

ce_status directory_give_back(struct directory *directory, struct footprint footprint, ce_access access) {
    return send_home(directory, footprint, access, true);
}

void directory_await(struct directory *directory) {
    for (struct carrier *carrier = directory->carriers; carrier; carrier = carrier->next)
        if (carrier->fence)
            carrier->fence(carrier);
}

void directory_forget(struct directory *directory, struct range range) {
    struct footprint run = footprint_of_range(range);
    directory_lock(directory);
    for (size_t number = 0; number < directory->memory_count; number++)
        footprint_map_set(&directory->memories[number].history, &run, NULL);
    directory_unlock(directory);
    for (struct carrier *carrier = directory->carriers; carrier; carrier = carrier->next)
        if (carrier->forget)
            carrier->forget(carrier, range);
}

struct repeats directory_repeats(struct directory *directory) {
    directory_lock(directory);
    struct repeats repeats = directory->repeats;
    directory_unlock(directory);
    return repeats;
}
