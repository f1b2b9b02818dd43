/* A bit for each use of a slot, in words of which only those with a failure are kept. */
#include "core/task/history.h"

#include "os/memory.h"
#include "tuning.h"

#include <stdlib.h>
#include <string.h>

struct word {
    uint64_t number, bits;
};

struct slot {
    struct range range;
    struct word *words; /* in order */
    size_t count, capacity;
    uint64_t forgotten_first,
        forgotten_end; /* the uses from the first failure that it has dropped to the last */
};

static uint64_t use_of(HTask t) {
    return t.generation / 2;
}

static bool forget_older_half(void *item, void *context) {
    struct slot *slot = item;
    size_t dropped = slot->count / 2;
    if (dropped == 0)
        return true;
    const struct word *first = slot->words, *last = first + dropped - 1;
    if (slot->forgotten_end == 0)
        slot->forgotten_first = first->number * 64 + (uint64_t)__builtin_ctzll(first->bits);
    slot->forgotten_end = last->number * 64 + 64 - (uint64_t)__builtin_clzll(last->bits);
    slot->count -= dropped;
    memmove(slot->words, last + 1, slot->count * sizeof *slot->words);
    struct word *fewer = realloc(slot->words, slot->count * sizeof *slot->words);
    slot->words = fewer ? fewer : slot->words;
    slot->capacity = slot->count;
    ((struct history *)context)->words -= dropped;
    return true;
}

bool history_add_failure(struct history *history, HTask t) {
    history->slots.item_bytes = sizeof(struct slot);
    if (history->words > MAX_HISTORY_WORDS + 2 * history->slots.count)
        range_map_filter(&history->slots, forget_older_half, history);
    struct slot *slot = range_map_piece(&history->slots, range_of(t.slot, 1));
    if (!slot)
        return false;
    if (slot->count == 0 || slot->words[slot->count - 1].number != use_of(t) / 64) {
        struct word *words = array_reserve(slot->words, &slot->capacity, slot->count + 1, sizeof *words);
        if (!words)
            return false;
        slot->words = words;
        words[slot->count++] = (struct word){use_of(t) / 64, 0};
        history->words++;
    }
    slot->words[slot->count - 1].bits |= UINT64_C(1) << use_of(t) % 64;
    return true;
}

static int by_number(const void *a, const void *b) {
    uint64_t first = ((const struct word *)a)->number, second = ((const struct word *)b)->number;
    return (first > second) - (first < second);
}

enum verdict history_of(struct history *history, HTask t) {
    const struct slot *slot = range_map_first(&history->slots, range_of(t.slot, 1));
    if (!slot || slot->count == 0)
        return SUCCEEDED;
    if (use_of(t) >= slot->forgotten_first && use_of(t) < slot->forgotten_end)
        return FORGOTTEN;
    const struct word *word =
        bsearch(&(struct word){.number = use_of(t) / 64}, slot->words, slot->count, sizeof *word, by_number);
    return word && word->bits >> use_of(t) % 64 & 1 ? FAILED : SUCCEEDED;
}

static bool free_words(void *item, void *context) {
    free(((struct slot *)item)->words);
    return false;
}

void history_close(struct history *history) {
    range_map_filter(&history->slots, free_words, NULL);
    range_map_close(&history->slots);
}
