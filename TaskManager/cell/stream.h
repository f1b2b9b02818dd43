/* One entry's way through a local store. A strip is some groups of one row, and a window is the part of the
 * entry that a strip needs. */
#ifndef CELL_STREAM_H
#define CELL_STREAM_H

#include "cell/spu.h"

struct strip {
    int64_t x, count, y, z;
};

struct window {
    char *slot;
    struct strip strip; /* the one that it was loaded for */
    int64_t strips_run; /* since then */
    uintptr_t first;    /* where that strip's first slice starts in the store */
    struct range local; /* all that it takes there */
};

struct stream {
    const struct call_entry *entry;
    int list, number;
    const struct stream *twin; /* for an input in place: the output, whose windows it uses */
    bool is_idle;              /* it has a twin, is remote, cached or empty, and so has no windows */
    bool is_cached;            /* the body gets its address in main memory, for ce_gather */
    bool is_fresh;             /* an output whose old bytes are not needed */

    ce_slice slice;        /* all zeros for an entry that is held whole */
    bool is_contiguous;    /* a window is one run, as on the host; or else each slice is packed on its own */
    int64_t stride, pitch; /* in the store */
    int64_t lead, span;    /* of one slice there: its bytes before its start, and all of them */

    struct window windows[2];
    struct window *current, *next;
};

/* Works out how the entry lies in the store. */
void stream_init(struct stream *stream, const struct call_entry *entry, const int64_t groups[3]);

/* The size of one slot, for strips of up to `count` groups. */
size_t stream_slot_bytes(const struct stream *stream, int64_t count);

bool stream_has_window(const struct stream *stream, const struct window *window, struct strip strip);

/* Lays out the window for a strip, in the window's slot. */
void stream_place(const struct stream *stream, struct window *window, struct strip strip);

/* A window is one or more blocks of rows. */
int64_t stream_block_count(const struct stream *stream, const struct window *window);
struct rows stream_block(const struct stream *stream, const struct window *window, int64_t i);

/* What a body gets, for the current window. */
ce_buffer_ stream_buffer(const struct stream *stream, struct strip strip);

/* ---- audit.c: the checker of declared buffers ---- */

/* For a window whose get has ended, before the body sees it. */
void audit_arrival(const struct stream *stream);
void audit_guards(struct spu *spu, const struct stream *stream);

/* For a window that no further strip needs. `run_again`, if not NULL, runs the latest strip once more. */
void audit_departure(struct spu *spu, const struct stream *stream, void (*run_again)(void *context),
                     void *context);

#endif
