/* Respells the types and constants that OpenCL C reads in another way than C: there `long long` has 128
 * bits, `char` is always signed, and `long double` is whatever the driver makes of it. */
#ifndef GPU_TEXT_SPELLING_H
#define GPU_TEXT_SPELLING_H

#include "text/tokens.h"

#include <stdio.h>

/* It starts as zeros. */
struct spelling {
    unsigned names;       /* a bit for each suffix, such as ull, that the text also has as a name */
    const char *type_end; /* the words of a type before this have been counted */
    int longs;            /* in that type, and still to be written */
    bool has_sign, is_real;
};

/* Each line is surveyed before any is written. */
void spelling_survey(struct spelling *spelling, const char *line);

/* Writes from `start` to the end of its line. */
void spelling_write(FILE *text, struct spelling *spelling, const char *start, bool has_unsigned_char);

#endif
