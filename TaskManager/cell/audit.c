/* The checker of declared buffers: writes to an input or past a window, and overwrites that fall short. */
#include "cell/poison.h"
#include "cell/stream.h"

#include <string.h>

/* Walks the rows of a stream's current window. */
struct row_walk {
    const struct stream *stream;
    int64_t blocks_begun;
    struct rows rows;
    struct transfer row;
};

static bool next_row(struct row_walk *walk) {
    const struct stream *stream = walk->stream;
    if (walk->rows.count == 0) {
        if (walk->blocks_begun == stream_block_count(stream, stream->current))
            return false;
        walk->rows = stream_block(stream, stream->current, walk->blocks_begun++);
    }
    walk->row = rows_take(&walk->rows);
    return true;
}

static char *local_row(const struct row_walk *walk) {
    return (char *)walk->row.at[LOCAL];
}

/* Which byte of the entry `local`, in the walk's row, is a copy of. */
static size_t offset_of(const struct row_walk *walk, const char *local) {
    return walk->row.at[REMOTE] + (size_t)(local - local_row(walk)) - walk->stream->entry->at.offset;
}

static void fill_window(const struct stream *stream, uint32_t word) {
    struct range local = stream->current->local;
    poison_fill((void *)local.start, range_bytes(local), word);
}

void audit_arrival(const struct stream *stream) {
    struct range local = stream->current->local;
    poison_fill((char *)local.start - GUARD_BYTES, GUARD_BYTES, POISON_WORD);
    poison_fill((char *)local.end, GUARD_BYTES, POISON_WORD);
    if (stream->is_fresh)
        fill_window(stream, POISON_WORD);
}

void audit_guards(struct spu *spu, const struct stream *stream) {
    struct range local = stream->current->local;
    bool is_before = poison_find_damage((const char *)local.start - GUARD_BYTES, GUARD_BYTES);
    if (is_before || poison_find_damage((const char *)local.end, GUARD_BYTES))
        spu_broke_rule(spu, NULL, "it wrote just %s of %s%s %d, of %zu bytes",
                       is_before ? "before the start" : "past the end",
                       stream->slice.bytes ? "a slice of " : "", stream->list == INPUTS ? "input" : "output",
                       stream->number, stream->entry->size);
}

static void check_input(struct spu *spu, const struct stream *stream) {
    for (struct row_walk walk = {.stream = stream}; next_row(&walk);) {
        const char *local = local_row(&walk), *original = (const char *)walk.row.at[REMOTE];
        if (memcmp(local, original, walk.row.bytes) == 0)
            continue;
        while (*local == *original++)
            local++;
        spu_broke_rule(spu, NULL, "it wrote to input %d, at byte %zu; declare what it changes as an output",
                       stream->number, offset_of(&walk, local));
    }
}

/* Which poisoned words count as unwritten, since a body may also compute that value. */
enum evidence { ANY_WORD, TWO_WORDS, BOTH_RUNS };

static bool holds_word(const char *at, uint32_t word) {
    return memcmp(at, &word, sizeof word) == 0;
}

/* Returns the offset of such a word in the entry, or -1. For BOTH_RUNS the first run is in the shadow. */
static int64_t find_unwritten(const struct spu *spu, const struct stream *stream, enum evidence evidence) {
    ptrdiff_t to_first_run = evidence == BOTH_RUNS ? spu->shadow - spu->store : 0;
    for (struct row_walk walk = {.stream = stream}; next_row(&walk);) {
        const char *at = local_row(&walk) + to_first_run, *end = at + walk.row.bytes;
        for (; (at = poison_find_word(at, (size_t)(end - at))); at += sizeof(uint32_t))
            if (evidence == ANY_WORD ||
                (evidence == BOTH_RUNS && holds_word(at - to_first_run, ~POISON_WORD)) ||
                (evidence == TWO_WORDS && end - at >= 8 && holds_word(at + sizeof(uint32_t), POISON_WORD)))
                return (int64_t)offset_of(&walk, at - to_first_run);
    }
    return -1;
}

static void check_overwritten(struct spu *spu, const struct stream *stream, void (*run_again)(void *context),
                              void *context) {
    bool can_confirm = run_again && stream->current->strips_run == 1;
    int64_t offset = find_unwritten(spu, stream, can_confirm ? ANY_WORD : TWO_WORDS);
    if (offset >= 0 && can_confirm) {
        memcpy(spu->shadow, spu->store, spu->stores->store_bytes);
        fill_window(stream, ~POISON_WORD);
        run_again(context);
        offset = find_unwritten(spu, stream, BOTH_RUNS);
        memcpy(spu->store, spu->shadow, spu->stores->store_bytes);
    }
    if (offset >= 0)
        spu_broke_rule(spu, NULL,
                       "it promised to overwrite output %d, but did not write byte %zu; write it all, or "
                       "drop ce_overwrite",
                       stream->number, (size_t)offset);
}

void audit_departure(struct spu *spu, const struct stream *stream, void (*run_again)(void *context),
                     void *context) {
    if (stream->list == INPUTS)
        check_input(spu, stream);
    else if (stream->is_fresh)
        check_overwritten(spu, stream, run_again, context);
}
