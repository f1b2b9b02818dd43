#include "allocate.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

void *allocated(void *memory) {
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

char *new_text_from(const char *format, va_list arguments) {
    char *text;
    return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *new_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = new_text_from(format, arguments);
    va_end(arguments);
    return text;
}
