/* A task gets edges from the users of each patch and region that its footprint overlaps. So every edge is
 * between tasks that conflict, though others may imply it. Two notes in a patch spare most tasks the search:
 * its `sources` for a reader, and `is_alone` for a writer. A search updates them in the patches that it
 * meets. */
#include "core/graph/patches.h"

#include "os/memory.h"

#include <stdlib.h>

struct patch {
    struct footprint footprint;
    struct users users;    /* those that declared this very footprint, or the one that it was cut from */
    HTask sources;         /* if users.knows_sources */
    HTask newest_source;   /* the last to be added to those without a search */
    uint32_t source_count; /* as the last search found, or 0 if they have changed since and were few */
    bool is_alone; /* since its last write, its bytes have been used through no other patch or region */
    bool is_written;
    uint64_t written_at, used_at, used_before_at; /* on the clock: its last write, and its last two uses */
    struct patch *next;                           /* in a list of those that are in no index */
};

static struct patch **recent_slot(const struct patches *patches, const struct footprint *footprint) {
    return &patches->recent[scramble(footprint->start) >> (64 - patches->recent_bits)];
}

/* False if there is no hash, and no memory for one. */
static bool grow_recent(struct patches *patches) {
    enum { FIRST_BITS = 7, MOST_BITS = 14, SLOTS_FOR_EACH = 4 };
    if (patches->recent &&
        (patches->count * SLOTS_FOR_EACH >> patches->recent_bits == 0 || patches->recent_bits == MOST_BITS))
        return true;
    int bits = patches->recent ? patches->recent_bits + 1 : FIRST_BITS;
    struct patch **recent = calloc((size_t)1 << bits, sizeof(struct patch *));
    if (recent) {
        free(patches->recent);
        patches->recent = recent;
        patches->recent_bits = bits;
    }
    return patches->recent;
}

/* The patch with just that footprint, or NULL. */
static inline struct patch *find(struct patches *patches, const struct footprint *footprint,
                                 bool must_be_written) {
    if (patches->count == 0)
        return NULL;
    struct patch **slot = recent_slot(patches, footprint), *patch = *slot;
    if (LIKELY(patch && footprints_are_equal(&patch->footprint, footprint) &&
               (patch->is_written || !must_be_written)))
        return patch;
    patch = footprint_index_find(&patches->written, footprint);
    if (!patch && !must_be_written)
        patch = footprint_index_find(&patches->unwritten, footprint);
    return patch ? *slot = patch : NULL;
}

/* NULL if memory runs out. */
static struct patch *create(struct patches *patches, const struct footprint *footprint) {
    struct patch *patch = patches->spares ? patches->spares : malloc(sizeof *patch);
    if (!patch)
        return NULL;
    patches->spares = patches->spares ? patch->next : NULL;
    patches->count++;
    cpu_prefetch_for_write(patches->spares);
    patch->footprint = *footprint;
    patch->users.reader_count = patch->source_count = 0;
    patch->users.writer = (HTask){0};
    patch->users.knows_sources = patch->is_alone = false;
    patch->written_at = patch->used_at = 0;
    return patch;
}

/* False, so that an index drops it too. */
static bool discard(struct patches *patches, struct patch *patch) {
    struct patch **slot = recent_slot(patches, &patch->footprint);
    *slot = *slot == patch ? NULL : *slot;
    patch->next = patches->spares;
    patches->spares = patch;
    patches->count--;
    return false;
}

static struct patch *add(struct patches *patches, const struct footprint *footprint, bool is_written) {
    struct patch *patch = grow_recent(patches) ? create(patches, footprint) : NULL;
    if (!patch)
        return NULL;
    patch->is_written = is_written;
    if (!footprint_index_add(is_written ? &patches->written : &patches->unwritten, patch))
        return discard(patches, patch), NULL;
    return *recent_slot(patches, footprint) = patch;
}

static void note_use(struct patches *patches, struct patch *patch) {
    patch->used_before_at = patch->used_at;
    patch->used_at = ++patches->clock;
}

/* Tiles of different pitches cannot be cut out of each other. Where they have piled up, a new one costs less
 * as rows among the runs, and the pile grows no further. */
static bool belongs_to_runs(const struct patches *patches, const struct footprint *footprint) {
    return footprint_is_run(footprint) ||
           (footprint->rows * footprint->planes + MAX_UNCUT_PATCHES < patches->crowd &&
            ranges_overlap(patches->crowded, footprint_hull(footprint)));
}

/* ---- Reads ---- */

/* A search for the writers of a footprint. */
struct reading {
    struct spawner *spawner;
    HTask reader;
    struct ce_task *dependant; /* the reader, or a join for it and later ones */
    HTask latest;
    uint32_t count;
    bool has_met_reader;
};

static void follow_writer(void *context, struct users *users) {
    struct reading *reading = context;
    HTask writer = users->writer;
    if (handles_are_equal(writer, reading->reader)) {
        reading->has_met_reader = true;
    } else if (!handles_are_equal(writer, reading->latest) &&
               (reading->spawner->lane ? writer.slot != NULL : handle_is_live(writer))) {
        depend_on(reading->spawner, writer, reading->dependant);
        reading->latest = writer;
        reading->count++;
    }
}

static bool read_through(void *item, void *reading) {
    struct patch *patch = item;
    patch->is_alone = false;
    follow_writer(reading, &patch->users);
    return true;
}

/* Several writers get a join only once it seems that more than one reader will need it. */
static bool follow_sources(struct spawner *spawner, struct patches *patches, struct runs *runs,
                           struct patch *patch, HTask reader) {
    struct ce_task *join = patch->source_count > 1 ? scope_create_join(spawner) : NULL;
    if (patch->source_count > 1 && !join)
        return false;
    struct reading reading = {spawner, reader, .dependant = join ? join : reader.slot};
    runs_visit_regions(runs, &patch->footprint, follow_writer, &reading);
    footprint_index_filter(&patches->written, &patch->footprint, read_through, &reading);
    patch->sources = join ? task_handle(join) : reading.latest;
    patch->newest_source = (HTask){0};
    patch->source_count = reading.count;
    patch->users.knows_sources = (join || reading.count <= 1) && !reading.has_met_reader;
    if (join) {
        scope_admit_join(spawner, join);
        depend_on(spawner, patch->sources, reader.slot);
    }
    return true;
}

/* It gets a patch only if it has many writers among the patches, for the sake of its later readers. */
static bool read_as_runs(struct spawner *spawner, struct patches *patches, struct runs *runs,
                         const struct footprint *footprint, HTask reader) {
    struct reading reading = {spawner, reader, .dependant = reader.slot};
    footprint_index_filter(&patches->written, footprint, read_through, &reading);
    if (reading.count > MAX_READ_REGIONS && footprint_is_run(footprint)) {
        struct patch *patch = add(patches, footprint, false);
        if (!patch)
            return false;
        patch->source_count = reading.count;
    }
    FOR_EACH_RUN (run, footprint)
        if (!runs_read(spawner, runs, run, reader))
            return false;
    return true;
}

bool patches_read(struct spawner *spawner, struct patches *patches, struct runs *runs,
                  const struct footprint *footprint, HTask reader) {
    struct patch *patch = find(patches, footprint, false);
    if (!patch && belongs_to_runs(patches, footprint))
        return read_as_runs(spawner, patches, runs, footprint, reader);
    if (!patch && !(patch = add(patches, footprint, false)))
        return false;
    if (users_include(&patch->users, reader))
        return true;
    /* A task that writes some of what it reads would wait for itself in the join of the sources. */
    if (patch->users.knows_sources && !handles_are_equal(patch->newest_source, reader))
        depend_on(spawner, patch->sources, reader.slot);
    else if (!follow_sources(spawner, patches, runs, patch, reader))
        return false;
    note_use(patches, patch);
    return users_list_reader(spawner, &patch->users, reader);
}

/* ---- Writes ---- */

/* A search for the users of a footprint. */
struct writing {
    struct spawner *spawner;
    struct patches *patches;
    const struct footprint *footprint;
    HTask writer;
    const struct patch *own;
    struct patch *remains; /* of the patches that it has cut */
    size_t uncut;
    uint64_t since; /* the footprint's previous writer stands for the uses before this */
    bool is_source; /* of another patch, which must hear of its next write too */
    bool has_failed;
};

/* A patch with many sources takes the writer in, for as long as that costs less than a new search would. A
 * join that is being spawned leaves no room for another. */
static void note_source(struct writing *writing, struct patch *patch) {
    bool has_many = patch->source_count > MAX_READ_REGIONS;
    patch->is_alone = false;
    patch->source_count = has_many ? patch->source_count - 1 : 0;
    HTask sources[] = {patch->sources, writing->writer};
    patch->users.knows_sources = patch->users.knows_sources && has_many && writing->writer.slot->definition &&
                                 join_into_first(writing->spawner, sources, 2);
    patch->sources = sources[0];
    patch->newest_source = writing->writer;
    writing->is_source |= patch->users.knows_sources;
}

static void follow_users(const struct writing *writing, const struct patch *patch) {
    const struct users *users = &patch->users;
    if (patch->used_at < writing->since)
        return;
    if (users->reader_count > 1 && patch->used_before_at < writing->since)
        depend_on(writing->spawner, users->readers[users->reader_count - 1], writing->writer.slot);
    else
        users_precede(writing->spawner, users, writing->writer.slot);
}

static bool write_over(void *item, void *context) {
    struct patch *patch = item;
    struct writing *writing = context;
    if (patch == writing->own)
        return true;
    follow_users(writing, patch);
    struct footprint remains[MAX_FOOTPRINT_REMAINS];
    bool may_cut = writing->uncut >= MAX_UNCUT_PATCHES;
    int count =
        may_cut || range_contains(footprint_hull(writing->footprint), footprint_hull(&patch->footprint))
            ? footprint_subtract(&patch->footprint, writing->footprint, remains)
            : -1;
    if (count < 0 || (count > 0 && !may_cut)) {
        writing->uncut++;
        note_source(writing, patch);
        return true;
    }
    while (count-- > 0) {
        struct patch *rest = create(writing->patches, &remains[count]);
        if (!rest) {
            writing->has_failed = true;
            break;
        }
        *rest = *patch;
        rest->footprint = remains[count];
        rest->users.knows_sources = rest->is_alone = false;
        rest->source_count = 0;
        rest->next = writing->remains;
        writing->remains = rest;
    }
    return discard(writing->patches, patch);
}

static void write_over_all(struct writing *writing, struct footprint_index *index) {
    footprint_index_filter(index, writing->footprint, write_over, writing);
    for (struct patch *rest; (rest = writing->remains);) {
        writing->remains = rest->next;
        writing->has_failed |= !footprint_index_add(index, rest) && !discard(writing->patches, rest);
    }
}

/* Adds the writer's edges from all patches but `own`, which may be NULL. */
static struct writing write_over_others(struct spawner *spawner, struct patches *patches,
                                        const struct footprint *footprint, HTask writer,
                                        const struct patch *own) {
    struct writing writing = {spawner, patches,    footprint,
                              writer,  .own = own, .since = own ? own->written_at : 0};
    write_over_all(&writing, &patches->written);
    write_over_all(&writing, &patches->unwritten);
    if (writing.uncut > MAX_UNCUT_PATCHES) {
        patches->crowded =
            range_hull(patches->crowd ? patches->crowded : NO_BYTES, footprint_hull(footprint));
        patches->crowd = writing.uncut > patches->crowd ? writing.uncut : patches->crowd;
    }
    return writing;
}

static bool write_as_runs(struct spawner *spawner, struct runs *runs, const struct footprint *footprint,
                          HTask writer) {
    FOR_EACH_RUN (run, footprint)
        if (!runs_write(spawner, runs, run, writer))
            return false;
    return true;
}

bool patches_write(struct spawner *spawner, struct patches *patches, struct runs *runs,
                   const struct footprint *footprint, HTask writer) {
    struct patch *patch = footprint_is_run(footprint) ? NULL : find(patches, footprint, true);
    if (!patch || !patch->is_alone) {
        struct writing writing = write_over_others(spawner, patches, footprint, writer, patch);
        if (writing.has_failed)
            return false;
        if (!patch && belongs_to_runs(patches, footprint))
            return write_as_runs(spawner, runs, footprint, writer);
        runs_precede(spawner, runs, footprint, writer.slot);
        if (!patch && !(patch = add(patches, footprint, true)))
            return false;
        patch->is_alone = !writing.is_source;
        patch->users.knows_sources = true;
        patch->source_count = 0;
        patch->newest_source = (HTask){0};
    }
    users_set_writer(spawner, &patch->users, writer);
    note_use(patches, patch);
    patch->written_at = patch->used_at;
    patch->sources = writer;
    return true;
}

/* ---- The whole ---- */

struct visit {
    users_visitor *visit;
    void *context;
};

static bool visit_patch(void *patch, void *context) {
    const struct visit *visit = context;
    visit->visit(visit->context, &((struct patch *)patch)->users);
    return true;
}

void patches_visit(struct patches *patches, const struct footprint *footprint, users_visitor *visit,
                   void *context) {
    footprint_index_filter(&patches->written, footprint, visit_patch, &(struct visit){visit, context});
    footprint_index_filter(&patches->unwritten, footprint, visit_patch, &(struct visit){visit, context});
}

struct filter {
    struct patches *patches;
    struct scope *scope;
    users_keeper *keep;
};

static bool keeps_patch(void *item, void *context) {
    const struct filter *filter = context;
    struct patch *patch = item;
    if (!filter->keep || !filter->keep(filter->scope, &patch->users))
        return discard(filter->patches, patch);
    if (patch->users.knows_sources) {
        struct users sources = {.writer = patch->sources};
        filter->keep(filter->scope, &sources);
        patch->sources = sources.writer;
    }
    return true;
}

void patches_filter(struct patches *patches, struct scope *scope, users_keeper *keep) {
    patches->crowd = 0;
    footprint_index_filter(&patches->written, NULL, keeps_patch, &(struct filter){patches, scope, keep});
    footprint_index_filter(&patches->unwritten, NULL, keeps_patch, &(struct filter){patches, scope, keep});
}

void patches_close(struct patches *patches) {
    patches_filter(patches, NULL, NULL);
    footprint_index_close(&patches->written);
    footprint_index_close(&patches->unwritten);
    free(patches->recent);
    for (struct patch *patch; (patch = patches->spares); free(patch))
        patches->spares = patch->next;
}
