#include "text/embedded.h"

#include <stdlib.h>
#include <string.h>

static const char *after(const char *string) {
    return string + strlen(string) + 1;
}

const char *embedded_next(const char *record) {
    return after(after(record));
}

const char *embedded_text(const char *record) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const char *text = after(record);
    return strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0 ? text + strlen(byte_order_mark)
                                                                        : text;
}

const char *embedded_find(const char *sources, const char *name) {
    FOR_EACH_RECORD (record, sources)
        if (strcmp(record, name) == 0)
            return record;
    return NULL;
}

bool embedded_is_c(const char *file) {
    return strcmp(embedded_next(file), "#level") == 0;
}

long embedded_level(const char *file) {
    return embedded_is_c(file) ? strtol(embedded_text(embedded_next(file)), NULL, 10) : -1;
}

const char *embedded_macro(const char *record) {
    static const char prefix[] = "#macro ";
    return strncmp(record, prefix, strlen(prefix)) == 0 ? record + strlen(prefix) : NULL;
}

bool embedded_has_unsigned_char(const char *sources) {
    return embedded_find(sources, "#unsigned char") != NULL;
}

bool embedded_is_cxx(const char *sources) {
    return embedded_find(sources, "#c++") != NULL;
}
