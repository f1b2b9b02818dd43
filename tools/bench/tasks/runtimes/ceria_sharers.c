/* Counts the threads that really share a case, since Ceria keeps work on one thread where that is quicker. */
#include "ceria.h"

#include "common/timing.h"

#include <ceria/task.h>
#include <stdatomic.h>

CE_EXTERN_TASK(note_worker);

/* The workers, and the thread that spawns. */
enum { MOST_THREADS = MOST_WORKERS + 1 };

typedef struct tally {
    _Alignas(CELL_BYTES) int64_t count;
} tally;

bool is_counting_tasks;
static tally task_tallies[MOST_THREADS];

void count_task_on_this_thread(void) {
    static atomic_int threads_seen;
    static _Thread_local tally *own;
    if (!own)
        own = &task_tallies[atomic_fetch_add(&threads_seen, 1)];
    own->count++;
}

/* A thread counts if it did a tenth of an even share. */
static int sharers_among(const tally tallies[MOST_THREADS], int threads) {
    int64_t total = 0;
    for (int i = 0; i < MOST_THREADS; i++)
        total += tallies[i].count;
    int sharers = 0;
    for (int i = 0; i < MOST_THREADS; i++)
        sharers += 10 * tallies[i].count * threads >= total;
    return sharers;
}

static int sharers_of_tasks(const request *r) {
    is_counting_tasks = true;
    run_again();
    is_counting_tasks = false;
    return sharers_among(task_tallies, r->threads);
}

static int number_of(int worker) {
    return worker == CE_PPE ? MOST_WORKERS : (worker - CE_SPE(0)) / (CE_SPE(1) - CE_SPE(0));
}

static int sharers_of_one_loop(const request *r, int *workers) {
    HTask t = ce_create_task(manager, CE_TASK(note_worker));
    ce_set_output(t, 0, workers, (size_t)r->size * sizeof *workers);
    ce_iterate(t, (size_t)r->size, 1, 1);
    require_ok(ce_wait_all(manager));
    tally tallies[MOST_THREADS] = {0};
    for (int i = 0; i < r->size; i++)
        tallies[number_of(workers[i])].count++;
    return sharers_among(tallies, r->threads);
}

/* The median leaves out the first loops, from which Ceria learns what an item costs. */
static int sharers_of_loops(const request *r) {
    enum { LOOPS = 201 };
    int *workers = allocate((size_t)r->size, sizeof *workers);
    double sharers[LOOPS];
    for (int i = 0; i < LOOPS; i++)
        sharers[i] = sharers_of_one_loop(r, workers);
    return (int)median(sharers, LOOPS);
}

int count_sharers(const request *r) {
    if (r->what->kind == VECTOR_LOOP)
        return 0;
    return r->what->kind == PARALLEL_LOOP ? sharers_of_loops(r) : sharers_of_tasks(r);
}
