/* Gives the names in a task's text the meanings that they have in C. Those of C's library become C's
 * functions, and those that OpenCL C reserves are freed for the task's own use. */
#ifndef GPU_TEXT_NAMES_H
#define GPU_TEXT_NAMES_H

#include "gpu/text/c_library.h"
#include "gpu/text/calls.h"
#include "gpu/text/conditions.h"

/* What the device's compiler sees in front of such names. */
#define OWN_PREFIX "ce_own_"
#define LIBRARY_PREFIX "ce_c_"

/* Where the survey is in the nesting of the code. Each branch of an #if starts from the same place. */
struct nesting {
    int braces, parentheses;
    bool is_in_enum;
    struct token function; /* empty outside one */
};

enum { MAX_CLAIMS = 256 };

/* It starts as zeros, but for `library.is_portable`. */
struct names {
    struct c_library library;
    struct calls calls; /* of the code that the C compiler reads too */
    struct nesting nesting;
    struct claim {
        struct token name;
        unsigned reasons;
    } claims[MAX_CLAIMS];
    int claim_count;
};

void names_survey(struct names *names, const char *line, enum side side);

/* Write the macros that go before the surveyed text, and what undoes them after it. The kernel still has to
 * call `body` then. */
void names_write(FILE *text, const struct names *names);
void names_write_end(FILE *text, const struct names *names, const char *body);

#endif
