/* Whether a run's result agrees with the reference's. */
#ifndef CERIA_COMPARE_AGREEMENT_H
#define CERIA_COMPARE_AGREEMENT_H

#include "common/problem.h"

#include <regex.h>
#include <stddef.h>

/* A zero byte follows the last one. */
typedef struct Bytes {
    char *start;
    size_t size;
} Bytes;

/* How to read a result. In the order of `value_type_names`, which ends in NULL. */
typedef enum ValueType { AS_TEXT, AS_U8, AS_F32, AS_F64 } ValueType;
extern const char *const value_type_names[];

/* A number may be off by absolute + relative * |the reference's|. With both at 0, all bytes must be equal. */
typedef struct Tolerance {
    double absolute, relative;
    ValueType type;
} Tolerance;

/* Removes each match from each line. */
void remove_matches(Bytes *bytes, const regex_t *pattern);

/* Raises *largest to the largest difference between two numbers that agree. */
bool results_agree(Bytes reference, Bytes result, Tolerance tolerance, double *largest, Problem *difference);

#endif
