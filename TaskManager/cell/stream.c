#include "cell/stream.h"

#include "cell/poison.h"
#include "os/memory.h"

#include <stdlib.h>

/* A copy keeps its address modulo this, as far as its rows are long, so aligned data stays aligned. DMA
 * needs the lesser value. */
enum { KEPT_ALIGNMENT = 64, DMA_ALIGNMENT = 16 };

/* The least value from `least` on that equals `like` modulo `alignment`. */
static int64_t congruent(int64_t least, int64_t like, int64_t alignment) {
    return least + (int64_t)(((uint64_t)like - (uint64_t)least) & (uint64_t)(alignment - 1));
}

static int64_t size_of(const struct stream *stream) {
    return (int64_t)stream->entry->size;
}

static void pack_slices(struct stream *stream, int64_t row_span) {
    const ce_slice *slice = &stream->slice;
    int64_t alignment = KEPT_ALIGNMENT;
    while (alignment > DMA_ALIGNMENT && row_span % alignment)
        alignment /= 2;
    if (slice->pitch) {
        int64_t all_rows = (size_of(stream) - 1) / slice->pitch + 1;
        int64_t halo_rows = ce_least_(slice->halo_rows, all_rows - 1);
        stream->pitch = congruent(row_span, slice->pitch, alignment);
        stream->lead += halo_rows * stream->pitch;
        stream->span += (ce_least_(slice->rows, all_rows) + 2 * halo_rows - 1) * stream->pitch;
    }
    stream->stride = slice->stride_x ? congruent(stream->span, slice->stride_x, alignment) : 0;
}

void stream_init(struct stream *stream, const struct call_entry *entry, const int64_t groups[3]) {
    *stream = (struct stream){.entry = entry, .slice = entry->slice, .is_contiguous = true};
    ce_slice *slice = &stream->slice;
    /* A reduction's slices may partly overlap. It is this thread's own copy, so it can be held whole. */
    if (slice->bytes == 0 || (entry->mode.reduction != CE_NO_REDUCTION && entry->mode.is_tangled)) {
        *slice = (ce_slice){0};
        stream->span = size_of(stream);
        stream->stride = entry->slice.stride_x;
        stream->pitch = entry->slice.pitch;
        return;
    }
    if (groups[0] == 1)
        slice->stride_x = 0;
    int64_t line = slice->pitch ? ce_least_(slice->pitch, size_of(stream)) : size_of(stream);
    stream->lead = ce_least_(slice->halo, line);
    stream->span = ce_least_(slice->bytes, line) + 2 * stream->lead;
    stream->stride = slice->stride_x;
    stream->is_contiguous = !slice->pitch && llabs(slice->stride_x) <= stream->span;
    if (!stream->is_contiguous)
        pack_slices(stream, stream->span);
}

static int64_t window_bytes(const struct stream *stream, int64_t count) {
    int64_t bytes = stream->span + (stream->slice.stride_x ? (count - 1) * llabs(stream->stride) : 0);
    return stream->is_contiguous ? ce_least_(bytes, size_of(stream)) : bytes;
}

size_t stream_slot_bytes(const struct stream *stream, int64_t count) {
    return round_up((size_t)window_bytes(stream, count) + 2 * GUARD_BYTES + KEPT_ALIGNMENT - 1,
                    KEPT_ALIGNMENT);
}

static int64_t start_of(const struct stream *stream, struct strip strip, int64_t i) {
    return ce_slice_start_(stream->slice, strip.x + i, strip.y, strip.z);
}

bool stream_has_window(const struct stream *stream, const struct window *window, struct strip strip) {
    return window && start_of(stream, window->strip, 0) == start_of(stream, strip, 0) &&
           (!stream->slice.stride_x || window->strip.count == strip.count);
}

/* The offsets in the entry of a contiguous window. */
static struct range hull_of(const struct stream *stream, struct strip strip) {
    struct footprint row = {{0, stream->entry->size}, stream->slice, (const int64_t[]){1, 1, 1}};
    row.slice.offset = ce_slice_start_(stream->slice, 0, strip.y, strip.z);
    return footprint_hull(&row, 0, (struct piece){strip.x, strip.x + strip.count});
}

int64_t stream_block_count(const struct stream *stream, const struct window *window) {
    return stream->is_contiguous || !stream->slice.stride_x ? 1 : window->strip.count;
}

struct rows stream_block(const struct stream *stream, const struct window *window, int64_t i) {
    uintptr_t host = stream->entry->at.offset;
    int64_t start = start_of(stream, window->strip, i);
    if (stream->is_contiguous) {
        struct range hull = hull_of(stream, window->strip);
        return (struct rows){
            {window->first + hull.start - (uintptr_t)start, host + hull.start}, {0, 0}, range_bytes(hull), 1};
    }
    ce_shape shape = ce_clip_(stream->slice, size_of(stream), start);
    return (struct rows){
        {window->first + (uintptr_t)(i * stream->stride - shape.above * stream->pitch - shape.before),
         host + (uintptr_t)(start - shape.above * shape.pitch - shape.before)},
        {stream->pitch, shape.pitch},
        (size_t)(shape.before + shape.bytes + shape.after),
        shape.above + shape.rows + shape.below};
}

void stream_place(const struct stream *stream, struct window *window, struct strip strip) {
    int64_t start = start_of(stream, strip, 0);
    int64_t lead = stream->is_contiguous ? start - (int64_t)hull_of(stream, strip).start : stream->lead;
    window->strip = strip;
    window->strips_run = 0;
    window->first = (uintptr_t)congruent((int64_t)(uintptr_t)window->slot + GUARD_BYTES + lead,
                                         (int64_t)stream->entry->at.offset + start, KEPT_ALIGNMENT);
    struct rows last = stream_block(stream, window, stream_block_count(stream, window) - 1);
    window->local.start = stream->is_contiguous ? last.at[LOCAL] : window->first - (uintptr_t)lead;
    window->local.end = last.at[LOCAL] + (uintptr_t)((last.count - 1) * last.pitch[LOCAL]) + last.bytes;
}

ce_buffer_ stream_buffer(const struct stream *stream, struct strip strip) {
    const struct stream *source = stream->twin ? stream->twin : stream;
    if (source->is_cached) {
        int64_t start = ce_slice_start_(source->entry->slice, 0, strip.y, strip.z);
        return (ce_buffer_){(char *)source->entry->at.offset + start, size_of(stream)};
    }
    if (source->is_idle) /* a remote entry must crash a body that reads it, and an empty one is never read */
        return (ce_buffer_){size_of(stream) ? NULL : (char *)source->entry->at.offset, size_of(stream)};
    uintptr_t first = source->current->first;
    if (source->slice.bytes)
        first -= (uintptr_t)(strip.x * source->stride);
    else
        first += (uintptr_t)ce_slice_start_(source->entry->slice, 0, strip.y, strip.z);
    return (ce_buffer_){(char *)first, size_of(stream)};
}
