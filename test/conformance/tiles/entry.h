/* A random run, tile or box in an arena, perhaps with slices, and its bytes as a model finds them. */
#ifndef TEST_CONFORMANCE_TILES_ENTRY_H
#define TEST_CONFORMANCE_TILES_ENTRY_H

#include "conformance/random_step.h"

enum { GRID_BYTES = 4096, MOST_GROUPS = 3 };

/* Each array is for columns, rows and planes, along which x, y and z move the slices. */
typedef struct Entry {
    enum { EMPTY, RUN, TILE, BOX } kind; /* a run's rows and planes touch */
    size_t start, sizes[3], pitches[3];
    bool is_sliced;
    size_t origins[3], steps[3], lengths[3], halos[3];
} Entry;

typedef struct ByteSet {
    uint64_t bits[GRID_BYTES / 64];
} ByteSet;

/* One that is given slices has a slice for each of `groups`, and an output's are apart. */
Entry draw_entry(uint64_t *random, const size_t groups[3], bool is_output);

ListElement entry_element(const Entry *entry, const uint8_t *arena);

/* What the index sees. Returns where in the arena. */
size_t entry_view(const Entry *entry, const size_t index[3], ce_shape *shape);

/* Those that any index sees. */
ByteSet entry_bytes(const Entry *entry, const size_t groups[3]);

bool byte_sets_meet(const ByteSet *a, const ByteSet *b);

/* Index number `i`, counted along x, then y, then z. */
void find_index(size_t i, const size_t groups[3], size_t index[3]);

#endif
