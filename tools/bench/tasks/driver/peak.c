/* The one peak that every runtime's throughput is held against: plain threads, with no runtime at all. */
#include "driver.h"

#include "common/timing.h"

#include <pthread.h>

enum { BURSTS = 41, UNITS_PER_BURST = 500000 };

typedef struct racer {
    pthread_t thread;
    int cpu;
    double seconds_per_unit;
} racer;

static void *race(void *argument) {
    racer *self = argument;
    confine_thread(self->cpu, 1);
    double times[BURSTS];
    for (int i = 0; i < BURSTS; i++) {
        double start = wall_seconds();
        double units = do_work(UNITS_PER_BURST);
        times[i] = (wall_seconds() - start) / units;
    }
    self->seconds_per_unit = median(times, BURSTS);
    return NULL;
}

double measure_seconds_per_unit(int cores) {
    racer racers[MOST_WORKERS];
    for (int i = 0; i < cores; i++) {
        racers[i].cpu = i;
        require(pthread_create(&racers[i].thread, NULL, race, &racers[i]) == 0, "cannot start a thread");
    }
    double units_per_second = 0;
    for (int i = 0; i < cores; i++) {
        pthread_join(racers[i].thread, NULL);
        units_per_second += 1 / racers[i].seconds_per_unit;
    }
    return cores / units_per_second;
}
