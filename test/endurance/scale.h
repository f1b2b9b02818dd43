#ifndef TEST_ENDURANCE_SCALE_H
#define TEST_ENDURANCE_SCALE_H

#include "conformance/random_step.h"

/* A long test runs in full on a backend's default number of workers, and a tenth of that on the others. */
static inline int scaled(int count) {
    return has_default_workers() ? count : count / 10;
}

#endif
