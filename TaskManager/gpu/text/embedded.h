/* Reads the list of records that <ceria/detail/embed.h> leaves in an object file. A record is known by the
 * address of its name, which for a file is its path. */
#ifndef GPU_TEXT_EMBEDDED_H
#define GPU_TEXT_EMBEDDED_H

#include "gpu/text/tokens.h"

#define FOR_EACH_RECORD(record, sources)                                                                     \
    for (const char *record = (sources); *record; record = embedded_next(record))

const char *embedded_next(const char *record);
const char *embedded_text(const char *record);

/* NULL if there is no such record. */
const char *embedded_find(const char *sources, const char *name);

/* Whether the C compiler has read this file too, and not merely embedded it. */
bool embedded_is_c(const char *file);

/* What CE_TASK_MACRO named in this record, or NULL for any other record. */
const char *embedded_macro(const char *record);

/* Of the compiler that made the object file. */
bool embedded_has_unsigned_char(const char *sources);
bool embedded_is_cxx(const char *sources);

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
