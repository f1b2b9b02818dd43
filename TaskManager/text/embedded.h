/* Reads the list of records that <ceria/detail/embed.h> leaves in an object file. A record is known by the
 * address of its name, which for a file is its path. */
#ifndef TEXT_EMBEDDED_H
#define TEXT_EMBEDDED_H

#include <stdbool.h>

#define FOR_EACH_RECORD(record, sources)                                                                     \
    for (const char *record = (sources); *record; record = embedded_next(record))

const char *embedded_next(const char *record);
const char *embedded_text(const char *record);

/* The other records tell what the C compiler knew. */
static inline bool embedded_is_file(const char *record) {
    return *record != '#';
}

/* NULL if there is no such record. */
const char *embedded_find(const char *sources, const char *name);

/* Whether the C compiler has read this file too, and not merely embedded it. */
bool embedded_is_c(const char *file);

/* How many #include lines led the C compiler to this file, the first time, or -1. */
long embedded_level(const char *file);

/* What CE_TASK_MACRO named in this record, or NULL for any other record. */
const char *embedded_macro(const char *record);

/* Of the compiler that made the object file. */
bool embedded_has_unsigned_char(const char *sources);
bool embedded_is_cxx(const char *sources);

#endif
