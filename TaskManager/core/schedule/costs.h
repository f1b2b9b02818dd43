/* What work has cost during this run, by a key that the caller makes. Any thread may call these. */
#ifndef CORE_SCHEDULE_COSTS_H
#define CORE_SCHEDULE_COSTS_H

#include "core/memory/directory.h"
#include "os/lock.h"

enum { COST_SAMPLES = 6, COST_SLOTS = 4096 };

struct cost {
    uint64_t key;
    float samples[COST_SAMPLES];   /* nanoseconds for each unit, the latest first */
    uint8_t sample_count, awaited; /* those that are being measured */
    uint16_t untimed_runs;
    uint8_t trials_owed;
    int64_t passed_over_ns; /* what others have run in its place since its last trial */
};

/* Zeroed, it knows nothing. It forgets a key when another needs its slot. */
struct costs {
    struct lock lock;
    struct cost slots[COST_SLOTS];
};

struct estimate {
    int samples, awaited, untimed_runs, trials_owed;
    int64_t ns, mean_ns; /* 0 without samples */
};

/* Adds one more thing that the cost depends on to a key. */
uint64_t cost_key(uint64_t key, uint64_t more);

/* Sizes in one class differ by half at most. */
uint64_t cost_class(uint64_t size);

/* `ns` is the least of the latest samples: an outlier, such as a compile or a wake-up, only ever adds time.
 */
struct estimate costs_estimate(struct costs *costs, uint64_t key, int64_t units);

/* Notes a run that begins. If it is timed, costs_record must follow; 0 ns there means no sample. */
void costs_expect(struct costs *costs, uint64_t key, bool is_timed);
void costs_record(struct costs *costs, uint64_t key, int64_t units, int64_t ns);

/* Notes that this cannot run at all, whatever it took before. */
void costs_refuse(struct costs *costs, uint64_t key, int64_t units);

/* Notes that another executor took `ns` in its place. After `patience_ns` of that it is owed some trials. */
void costs_pass_over(struct costs *costs, uint64_t key, int64_t ns, int64_t patience_ns);

/* Copies to the host, if `is_homeward`, or from it. */
void costs_record_transfer(struct costs *costs, const struct carrier *carrier, bool is_homeward, size_t bytes,
                           int64_t ns);
int64_t costs_of_transfer(struct costs *costs, const struct carrier *carrier, bool is_homeward, size_t bytes);

#endif
