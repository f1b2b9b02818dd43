/* Finds the embedded file that an #include means. */
#ifndef DEVICE_SOURCE_HEADERS_H
#define DEVICE_SOURCE_HEADERS_H

#include "text/tokens.h"

struct include {
    struct token name; /* without its quotes; empty if the line names no file */
    bool is_quoted;
};

struct include embedded_include(const char *line);

/* Whether it is a header of C's, of which the runtime itself supplies what a task may use. */
bool embedded_is_standard(struct include include);

/* The file that an #include in `includer` means, or NULL. It is ambiguous if `rival` is not NULL either. */
struct header {
    const char *file, *rival;
};

struct header embedded_header(const char *sources, const char *includer, struct include include);

#endif
