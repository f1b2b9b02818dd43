/* How some of the host's bytes lie in one storage. A run is mirrored. A tile or a box has its rows closer
 * together, so that it takes little more room than its bytes. Both keep the host's alignment. */
#ifndef DEVICE_PACKING_H
#define DEVICE_PACKING_H

#include "containers/rectangle.h"
#include "core/task/access.h"

struct packing {
    struct footprint host;
    struct pitches pitches; /* in the storage */
    size_t bytes;           /* of the storage */
};

/* A body may divide a pitch by the size of its elements, which can be any divisor of both its rows and the
 * host's pitches. A grain is a multiple of all those sizes. This makes one serve another span too; the first
 * is 1. */
size_t packing_grain(const struct footprint *span, size_t grain);

/* Of the footprint or, where that would save little, of its hull. */
struct packing packing_of(struct footprint footprint, size_t grain);

/* Whether the span lies there, at pitches that are multiples of its grain. */
bool packing_suits(const struct packing *packing, const struct footprint *span);

/* Where a part starts in the storage, and its pitches there. False unless it lies there with even pitches. */
bool packing_locate(const struct packing *packing, const struct footprint *part, size_t *offset,
                    struct pitches *pitches);

/* Whether it would, in a packing of `whole`. */
bool packing_holds(const struct footprint *whole, const struct footprint *part);

/* A footprint in whose packing both lie: the box around them if they are of one matrix, or else their hull.
 */
struct footprint packing_bound(const struct footprint *a, const struct footprint *b);

/* `grown` with half of `old` again on each side where it has grown; `side` is -1 for those towards its start,
 * and 1 for the others. */
struct footprint packing_add_room(const struct footprint *grown, const struct footprint *old, int side);

/* What must lie in one storage for a body to reach all its bytes of an entry from one address. */
struct footprint packing_span_of(struct ce_task *task, struct access access);

/* Gives the entry the offset where it would start in the storage that has its span, which may be outside
 * that. A tile also gets that storage's pitches. */
void packing_place_entry(const struct packing *packing, const struct footprint *span, struct range host,
                         const int64_t groups[3], struct call_entry *entry);

#endif
