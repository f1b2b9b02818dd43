/* A round is one manager and some random graphs, all drawn from one seed. */
#ifndef TEST_SOAK_ROUND_H
#define TEST_SOAK_ROUND_H

#include <ceria/ceria.h>

typedef struct Round {
    ce_options options;
    uint64_t random;
} Round;

/* The backend, workers and policy of `fixed` hold where they are set. */
Round draw_round(int seed, const ce_options *fixed);

/* Returns how many tasks ran. Like the two checks below, it ends the process at a fault, and says which. */
uint64_t run_round(Round *round);

void require_status(const char *call, ce_status actual, ce_status expected);
void require_bytes(const void *actual, const void *expected, size_t bytes);

#endif
