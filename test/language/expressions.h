/* What each index of a generated task reads, and what it writes for each of its lines. */
#ifndef TEST_LANGUAGE_EXPRESSIONS_H
#define TEST_LANGUAGE_EXPRESSIONS_H

#include <ceria/task.h>

CE_TASK_HEADER;

enum { OPERANDS = 4, EXPRESSIONS = 100 };

typedef struct Operands {
    uint64_t words[OPERANDS];
    double doubles[OPERANDS]; /* these and the floats are from 0.5 to 64.5 */
    float floats[OPERANDS];
} Operands;

typedef struct Result {
    uint64_t integer;
    double real, error; /* the second is the relative difference that rounding allows */
    int64_t line;
} Result;

#endif
