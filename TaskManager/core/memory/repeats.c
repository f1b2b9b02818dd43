#include "core/memory/repeats.h"

#include "os/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Smaller transfers cost their latency, not their bytes, and many are results that the host is meant to see.
 */
enum { MIN_NOTED_BYTES = 1024 };
enum { MAX_HISTORY = 1 << 16, SAMPLED_WORDS = 64 };
/* In a history, any other word but 0 is a fingerprint. */
enum { RETURNED = 1 };

/* Of the shape and of some words, which are spread evenly but do not keep step with any array's rows. */
static uint64_t fingerprint_of(const struct footprint *sent) {
    uint64_t fingerprint = scramble(sent->start) ^ footprint_bytes(sent);
    size_t step = footprint_bytes(sent) / SAMPLED_WORDS;
    for (size_t i = 0; i < SAMPLED_WORDS; i++) {
        size_t at = i * step + scramble(i) % step, row = at / sent->bytes;
        size_t byte = at % sent->bytes / sizeof(uint64_t) * sizeof(uint64_t);
        uint64_t word = 0;
        memcpy(&word,
               (const char *)sent->start + row / sent->rows * sent->plane_pitch +
                   row % sent->rows * sent->pitch + byte,
               sent->bytes - byte < sizeof word ? sent->bytes - byte : sizeof word);
        fingerprint = scramble(fingerprint + word);
    }
    return fingerprint | (RETURNED + 1);
}

static void remember(struct footprint_map *history, const struct footprint *footprint, uint64_t word) {
    if (history->stretches.count >= MAX_HISTORY || !footprint_map_set(history, footprint, &word))
        footprint_map_clear(history);
}

struct comparison {
    struct repeats *repeats;
    uint64_t fingerprint;
};

static bool count_repeat(void *context, const struct footprint *part, const void *value) {
    const struct comparison *comparison = context;
    uint64_t word = value ? *(const uint64_t *)value : 0;
    comparison->repeats->unchanged_bytes += word == comparison->fingerprint ? footprint_bytes(part) : 0;
    comparison->repeats->round_trip_bytes += word == RETURNED ? footprint_bytes(part) : 0;
    return true;
}

void repeats_note_sent(struct repeats *repeats, struct footprint_map *history, const struct footprint *sent) {
    if (footprint_bytes(sent) < MIN_NOTED_BYTES)
        return;
    struct comparison comparison = {repeats, fingerprint_of(sent)};
    footprint_map_visit(history, sent, count_repeat, &comparison);
    remember(history, sent, comparison.fingerprint);
}

void repeats_note_returned(struct footprint_map *history, const struct footprint *returned) {
    if (footprint_bytes(returned) >= MIN_NOTED_BYTES)
        remember(history, returned, RETURNED);
}

bool repeats_advise(const struct repeats *repeats, uint64_t sent, char sentence[ADVICE_BYTES]) {
    enum { LEAST_SHARE = 4, LEAST_BYTES = 64 << 10 };
    const struct culprit *culprit = &repeats->culprit;
    if (repeats_bytes(repeats) < LEAST_BYTES || repeats_bytes(repeats) < sent / LEAST_SHARE || !culprit->task)
        return false;
    snprintf(sentence, ADVICE_BYTES,
             "of %" PRIu64 " bytes sent from the host, %" PRIu64 " went again unchanged and %" PRIu64
             " after a round trip, most at once for %s %" PRIu32
             " of task '%.200s'; ce_keep leaves a buffer where it "
             "is from one wait to the next",
             sent, repeats->unchanged_bytes, repeats->round_trip_bytes, culprit->list, culprit->i,
             culprit->task);
    return true;
}
