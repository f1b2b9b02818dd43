/* Notices bytes that the host sends to a memory which had them before, so that the statistics can suggest
 * ce_keep. Each call needs the directory's lock. */
#ifndef CORE_MEMORY_REPEATS_H
#define CORE_MEMORY_REPEATS_H

#include "containers/footprint_map.h"

struct repeats {
    uint64_t unchanged_bytes;  /* as they were when they were sent before */
    uint64_t round_trip_bytes; /* that had come home from that memory in a wait */
    /* The entry that had most of those at once. */
    struct culprit {
        uint64_t bytes;
        const char *task;
        const char *list;
        uint32_t i;
    } culprit;
};

static inline uint64_t repeats_bytes(const struct repeats *repeats) {
    return repeats->unchanged_bytes + repeats->round_trip_bytes;
}

/* A memory's history has a word for each byte. It forgets when it grows large, or memory runs out. */
static inline struct footprint_map repeats_new_history(void) {
    return footprint_map_of(sizeof(uint64_t));
}

/* It reads a sample of the bytes. */
void repeats_note_sent(struct repeats *repeats, struct footprint_map *history, const struct footprint *sent);
void repeats_note_returned(struct footprint_map *history, const struct footprint *returned);

/* False unless the repeats are a large share of the bytes sent. It needs no lock. */
enum { ADVICE_BYTES = 512 };
bool repeats_advise(const struct repeats *repeats, uint64_t sent, char sentence[ADVICE_BYTES]);

#endif
