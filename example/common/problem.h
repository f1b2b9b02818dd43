/* Why something failed, as one line for the user. */
#ifndef EXAMPLE_COMMON_PROBLEM_H
#define EXAMPLE_COMMON_PROBLEM_H

#include <stdbool.h>

typedef struct Problem {
    char text[512];
} Problem;

/* Records the reason. Returns false, for the caller to return in turn. */
bool fail(Problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same, with errno's text after `action`. */
bool fail_with_errno(Problem *problem, const char *action);

#endif
