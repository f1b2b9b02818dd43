/* The functions of C's library that a device is given. Only those that a text mentions are compiled. */
#ifndef GPU_TEXT_C_LIBRARY_H
#define GPU_TEXT_C_LIBRARY_H

#include "text/tokens.h"

#include <stdio.h>

enum use {
    USE_SHARED = 1,    /* in code that the C compiler reads too */
    USE_ON_DEVICE = 2, /* in code for devices alone, where OpenCL's own functions keep their meaning */
    USE_IN_PART = 4,   /* ## could make the name from a word of the text */
    USE_OWN = 8        /* the text has a function of its own by this name */
};

enum { MAX_C_FUNCTIONS = 80 };

/* It starts as zeros. */
struct c_library {
    unsigned char uses[MAX_C_FUNCTIONS][2]; /* of each function, and of its version for floats */
    bool has_pastes, is_portable;
};

void c_library_note(struct c_library *library, struct token word, enum use use);

/* Whether OpenCL C has a function with this name from C's library. */
bool c_library_is_built_in(struct token word);

/* Whether it is one of these functions, and not a macro in C as isnan is. */
bool c_library_is_function(struct token word);

/* Writes the functions as ce_c_NAME, with the macros of c_library.cl. */
void c_library_write(FILE *text, const struct c_library *library);

/* Calls `visit` with the name of each of those. */
void c_library_each_name(const struct c_library *library, void (*visit)(void *context, struct token name),
                         void *context);

#endif
