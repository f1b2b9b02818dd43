/* What can be told of an #if from its text, and the checks that the device's preprocessor makes of it. */
#ifndef DEVICE_SOURCE_CONDITIONS_H
#define DEVICE_SOURCE_CONDITIONS_H

#include "text/tokens.h"

#include <stdio.h>

/* Which compilers may read a line. */
enum side { SIDE_BOTH, SIDE_DEVICE, SIDE_HOST };

struct sides {
    enum side then, otherwise;
};

/* `directive` is the word of an #if, #ifdef, #ifndef or #elif, which stands in a branch for `outer`. */
struct sides condition_sides(struct token directive, enum side outer);

/* The C compiler may have had any macro from -D. This writes lines that stop the device's compiler if the
 * condition tests one that is neither defined nor known to be undefined there. */
void condition_write_checks(FILE *text, const char *sources, struct token directive, int line,
                            const char *path);

/* Writes that this macro is known to be undefined, unless it is defined. */
void condition_write_settled(FILE *text, struct token name);

#endif
