#include "keys.h"

#include <sys/mman.h>

CE_EXTERN_TASK(count_bytes);
CE_EXTERN_TASK(count_words);

Keys create_keys(size_t count, size_t bins) {
    size_t key_bytes = bins == FEW_BINS ? 1 : sizeof(uint32_t);
    Keys keys = {allocate(count, key_bytes), count, key_bytes, bins, allocate(bins, sizeof(uint32_t))};
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        uint32_t key = (uint32_t)((state >> 32) * bins >> 32);
        if (key_bytes == 1)
            ((uint8_t *)keys.first)[i] = (uint8_t)key;
        else
            ((uint32_t *)keys.first)[i] = key;
        keys.expected[key]++;
    }
    return keys;
}

void free_keys(Keys *keys) {
    munmap(keys->first, keys->count * keys->key_bytes);
    munmap(keys->expected, keys->bins * sizeof *keys->expected);
}

void count_by_reduction(void *state) {
    Counts *counts = state;
    const Keys *keys = counts->keys;
    HTask t = ce_create_task(counts->tm, keys->key_bytes == 1 ? CE_TASK(count_bytes) : CE_TASK(count_words));
    ce_set_input(t, 0, keys->first, keys->count * keys->key_bytes);
    ce_slice_input(t, 0, ce_elements(keys->key_bytes));
    ce_set_output(t, 0, counts->bins, keys->bins * sizeof *counts->bins);
    ce_reduce(t, 0, CE_SUM, CE_UINT32);
    ce_iterate(t, keys->count, 1, 1);
    must_succeed(counts->tm, ce_wait_all(counts->tm));
    counts->runs++;
}

void check_counts(void *state) {
    const Counts *counts = state;
    for (size_t i = 0; i < counts->keys->bins; i++)
        require(counts->bins[i] == counts->runs * counts->keys->expected[i], "a histogram is wrong");
}

/* The last entrant is Ceria. */
void print_histogram_row(const Keys *keys, const Entrant *entrants, size_t count) {
    print_row((TableRow){entrants, count, lead_over(&entrants[count - 1], entrants, count - 1), .scale = 1},
              "%zu bins, %zu Ki keys", keys->bins, keys->count >> 10);
}
