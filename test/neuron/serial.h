/* The model, written out plainly in double precision, apart from the example's code. */
#ifndef TEST_NEURON_SERIAL_H
#define TEST_NEURON_SERIAL_H

#include "network.h"

enum { MOST_LINKS = 40 };

typedef struct Plain {
    double v, a, s, w[MOST_LINKS];
    int energy, phase, links;
    uint32_t source[MOST_LINKS];
    bool is_receptor;
    bool is_close_call; /* its latest step met a threshold to within rounding */
} Plain;

/* Acquires the state for the while. */
void read_network(const Network *network, Plain *cells);

/* Returns the spikes. */
uint32_t step_serially(size_t count, const Plain *before, Plain *after);

#endif
