/* Histograms on `spe`, beside the ways to write one with OpenMP. */
#include "keys.h"

#include <omp.h>
#include <string.h>

enum { SERIAL, ATOMICS, COPIES, CERIA, ENTRANTS };

typedef struct Counter {
    Counts counts;
    uint32_t *copies; /* one for each thread but the first, allocated beforehand */
} Counter;

static void count_part(const Keys *keys, uint32_t *bins, size_t first, size_t end) {
    const uint8_t *bytes = keys->first;
    const uint32_t *words = keys->first;
    if (keys->key_bytes == 1)
        for (size_t i = first; i < end; i++)
            bins[bytes[i]]++;
    else
        for (size_t i = first; i < end; i++)
            bins[words[i]]++;
}

static void count_serially(void *state) {
    Counts *counts = state;
    count_part(counts->keys, counts->bins, 0, counts->keys->count);
    counts->runs++;
}

static void count_by_atomics(void *state) {
    Counts *counts = state;
    const uint32_t *words = counts->keys->first;
    uint32_t *bins = counts->bins;
    size_t count = counts->keys->count;
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < count; i++) {
#pragma omp atomic
        bins[words[i]]++;
    }
    counts->runs++;
}

static void count_in_copies(void *state) {
    Counter *counter = state;
    const Keys *keys = counter->counts.keys;
    uint32_t *bins = counter->counts.bins;
#pragma omp parallel
    {
        size_t thread = (size_t)omp_get_thread_num(), first = 0, end = 0;
        uint32_t *own =
            thread ? memset(counter->copies + thread * keys->bins, 0, keys->bins * sizeof *own) : bins;
        own_part(keys->count, &first, &end);
        count_part(keys, own, first, end);
#pragma omp barrier
        own_part(keys->bins, &first, &end);
        for (size_t other = 1; other < (size_t)omp_get_num_threads(); other++) {
            const uint32_t *copy = counter->copies + other * keys->bins;
#pragma omp simd
            for (size_t i = first; i < end; i++)
                bins[i] += copy[i];
        }
    }
    counter->counts.runs++;
}

/* Every entrant's bins are on huge pages, as Ceria's copies are. */
static uint32_t *new_bins(TaskManager *tm, size_t count) {
    return memset(must_exist(tm, ce_allocate(tm, count * sizeof(uint32_t))), 0, count * sizeof(uint32_t));
}

/* Atomics sit out with few bins, where they are a hundred times slower. */
static void race_histogram(const Bench *bench, TaskManager *tm, size_t count, size_t bins) {
    void (*const runs[ENTRANTS])(void *) = {count_serially, bins == FEW_BINS ? NULL : count_by_atomics,
                                            count_in_copies, count_by_reduction};
    int cpus = ce_get_info(tm).cpus;
    Keys keys = create_keys(count / bench->shrink, bins);
    uint32_t *copies = new_bins(tm, (size_t)cpus * bins);
    Counter counters[ENTRANTS];
    Entrant entrants[ENTRANTS];
    for (int i = 0; i < ENTRANTS; i++) {
        counters[i] = (Counter){{&keys, tm, new_bins(tm, bins), 0}, copies};
        entrants[i] = (Entrant){.run = runs[i],
                                .state = &counters[i],
                                .end_turn = check_counts,
                                .is_long = i == ATOMICS,
                                .is_openmp = i == ATOMICS || i == COPIES};
        if (entrants[i].is_openmp && runs[i])
            choose_threads(&entrants[i], cpus);
    }
    race_entrants(entrants, ENTRANTS, bench->rounds);
    print_histogram_row(&keys, entrants, ENTRANTS);
    print_threads(entrants, ENTRANTS);
    for (int i = 0; i < ENTRANTS; i++)
        must_succeed(tm, ce_free(tm, counters[i].counts.bins));
    must_succeed(tm, ce_free(tm, copies));
    free_keys(&keys);
}

void case_histograms(const Bench *bench) {
    TaskManager *tm = open_backend("spe", 0);
    print_heading("Histograms on spe, ms",
                  (const char *const[]){"serial", "atomics", "own copies", "Ceria", NULL});
    race_histogram(bench, tm, 1 << 24, FEW_BINS);
    race_histogram(bench, tm, 1 << 16, MANY_BINS);
    race_histogram(bench, tm, 1 << 20, MANY_BINS);
    race_histogram(bench, tm, 1 << 24, MANY_BINS);
    must_succeed(NULL, ce_close(tm));
}
