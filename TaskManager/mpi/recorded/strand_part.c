/* A claim passes on no data, so nothing here needs an ordering. */
#include "mpi/recorded/strand_part.h"

#include "os/clock.h"

enum { LEFT_BITS = 32 };

static int64_t length_of(const struct strand_part *part) {
    return part->units.end - part->units.first;
}

static void offer_if_long(struct strand_part *part, int64_t ordinal) {
    int64_t length = length_of(part);
    if (length <= split_units_in(&part->pace, OPEN_PART_NS) || length > UINT32_MAX)
        return;
    part->offered_ordinal = ordinal;
    atomic_store_explicit(&part->offer, (uint64_t)ordinal << LEFT_BITS | (uint64_t)length,
                          memory_order_relaxed);
}

void strand_part_open(struct strand_part *part, struct piece units, struct strand_part *next) {
    *part = (struct strand_part){.units = units, .next = next, .offered_ordinal = -1};
    offer_if_long(part, 0);
}

/* False if none is left on offer for that run. */
static bool claim(struct strand_part *part, int64_t ordinal, const struct pace *pace, struct piece *units) {
    uint64_t offer = atomic_load_explicit(&part->offer, memory_order_relaxed);
    for (uint32_t left; offer >> LEFT_BITS == (uint32_t)ordinal && (left = (uint32_t)offer) > 0;) {
        int64_t size = split_claim(pace, left);
        *units = (struct piece){part->units.end - left, part->units.end - left + size};
        if (atomic_compare_exchange_weak_explicit(&part->offer, &offer, offer - (uint64_t)size,
                                                  memory_order_relaxed, memory_order_relaxed))
            return true;
    }
    return false;
}

void strand_part_run(struct strand_part *own, int64_t ordinal, struct view *view, struct worker *self) {
    int64_t start_ns = rough_clock_ns(), done = own->offered_ordinal == ordinal ? 0 : length_of(own);
    if (done > 0 && !view_run(view, self, own->units.first, own->units.end))
        return;
    struct strand_part *part = own;
    do {
        for (struct piece units; claim(part, ordinal, &own->pace, &units); done += units.end - units.first)
            if (!view_run(view, self, units.first, units.end))
                return;
    } while ((part = part->next) != own);
    own->pace = (struct pace){done, done, rough_clock_ns() - start_ns, false};
    offer_if_long(own, ordinal + 1);
}
