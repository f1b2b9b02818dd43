#include "entrants.h"

#include "common/timing.h"
#include "team.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

/* Settling outlasts the spinning of the previous entrant's threads. */
enum { WARM_UP_RUNS = 2, LEARNING_RUNS = 20, LEARNING_MS = 30, SETTLING_MS = 3, TURN_MS = 10 };

typedef struct Record {
    Runner wall, processor;
} Record;

static double processor_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static void prepare(const Entrant *entrant) {
    if (entrant->prepare)
        entrant->prepare(entrant->state);
}

static void set_awake(const Entrant *entrant, bool awake) {
    if (entrant->set_awake)
        entrant->set_awake(awake);
    if (entrant->is_openmp && awake)
        begin_peer_turn(entrant->threads);
    else if (entrant->is_openmp)
        end_peer_turn();
}

static void run_untimed(const Entrant *entrant, int least_runs, double least_ms) {
    double start = now_ms();
    for (int i = 0; i < least_runs || now_ms() - start < least_ms; i++) {
        prepare(entrant);
        entrant->run(entrant->state);
    }
}

/* Reading the CPU time is a system call, which would outweigh the shortest runs, so they go in batches. */
static double time_batch(const Entrant *entrant, int runs, Record *record) {
    prepare(entrant);
    double processor_start = processor_ms(), start = now_ms();
    for (int i = 0; i < runs; i++)
        entrant->run(entrant->state);
    double elapsed = now_ms() - start;
    record->processor.times[record->processor.time_count++] = (processor_ms() - processor_start) / runs;
    record->wall.times[record->wall.time_count++] = elapsed / runs;
    return elapsed;
}

static void take_turn(const Entrant *entrant, Record *record) {
    int settling_runs = 0;
    for (double start = now_ms(); !entrant->is_long && now_ms() - start < SETTLING_MS; settling_runs++)
        run_untimed(entrant, 1, 0);
    int batch = entrant->prepare ? 1 : 1 + settling_runs / 8;
    double spent = 0;
    for (int i = 0; i < MOST_RUNS_A_TURN && spent < TURN_MS; i++)
        spent += time_batch(entrant, batch, record);
}

void race_entrants(Entrant *entrants, size_t count, int rounds) {
    static Record records[MOST_ENTRANTS];
    for (size_t i = 0; i < count; i++) {
        records[i].wall.time_count = records[i].processor.time_count = 0;
        set_awake(&entrants[i], true);
        run_untimed(&entrants[i], entrants[i].is_long ? 0 : WARM_UP_RUNS, 0);
        if (entrants[i].learns)
            run_untimed(&entrants[i], LEARNING_RUNS, LEARNING_MS);
        set_awake(&entrants[i], false);
    }
    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            set_awake(&entrants[i], true);
            take_turn(&entrants[i], &records[i]);
            set_awake(&entrants[i], false);
        }
    }
    for (size_t i = 0; i < count; i++) {
        entrants[i].wall = timing_of(&records[i].wall);
        entrants[i].processor = timing_of(&records[i].processor);
    }
}

void choose_threads(Entrant *peer, int most) {
    static const double CLEARLY_SLOWER = 1.4;
    int best = most;
    double best_ms = INFINITY;
    for (int threads = most; threads > 0 && most > 1; threads = fewer_threads(threads)) {
        peer->threads = threads;
        race_entrants(peer, 1, peer->is_long ? 1 : 2);
        best = peer->wall.median_ms < best_ms ? threads : best;
        best_ms = fmin(best_ms, peer->wall.median_ms);
        if (peer->is_long && peer->wall.median_ms > CLEARLY_SLOWER * best_ms)
            break;
    }
    peer->threads = best;
}

Figure microseconds_each(Timing timing, size_t count) {
    return (Figure){timing.median_ms * 1e3 / (double)count, timing.spread};
}

Figure gigabytes_a_second(Timing timing, size_t bytes) {
    return (Figure){(double)bytes / timing.median_ms / 1e6, timing.spread};
}

void print_heading(const char *title, const char *const *names) {
    printf("\n%-34s", title);
    for (; *names; names++)
        printf(" %16s", *names);
    printf("   ratio  target\n");
}

void print_row(const char *label, const Figure *figures, size_t count, double ratio, Target target) {
    printf("  %-32s", label);
    for (size_t i = 0; i < count; i++)
        printf(" %10.2f %4.0f%%", figures[i].value, 100 * figures[i].spread);
    printf(" %7.3f", ratio);
    if (target.least > 0)
        printf("  >= %.2f %s", target.least, ratio >= target.least ? "met" : "MISSED");
    if (target.most > 0)
        printf("  <= %.2f %s", target.most, ratio <= target.most ? "met" : "MISSED");
    printf("\n");
    fflush(stdout);
}

void print_threads(const Entrant *entrants, size_t count) {
    enum { LEAST_MS_FOR_CPU_TIME = 20 }; /* Linux adds other threads' time only at its ticks */
    printf("    %-30s", "threads");
    for (const Entrant *e = entrants; e < entrants + count; e++)
        if (e->threads > 0)
            printf(" %10d%6s", e->threads, "");
        else if (e->wall.median_ms >= LEAST_MS_FOR_CPU_TIME)
            printf(" %10.1f %-5s", e->processor.median_ms / e->wall.median_ms, "busy");
        else
            printf(" %16s", "");
    printf("\n");
    fflush(stdout);
}

void print_pair(const char *label, Figure baseline, Figure ceria, Target target) {
    print_row(label, (Figure[]){baseline, ceria}, 2, ceria.value / baseline.value, target);
}
