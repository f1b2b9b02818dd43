#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char own_sentence[ERROR_BYTES], *diverted;

void error_divert(char buffer[ERROR_BYTES]) {
    diverted = buffer;
    if (buffer)
        *buffer = '\0';
}

void error_format(const char *format, ...) {
    char text[ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length >= ERROR_BYTES)
        memcpy(text + ERROR_BYTES - sizeof "...", "...", sizeof "...");
    memcpy(diverted ? diverted : own_sentence, text, strlen(text) + 1);
}

const char *ce_error(const TaskManager *tm) {
    (void)tm;
    const char *sentence = diverted ? diverted : own_sentence;
    return sentence[0] ? sentence : "no error";
}

ce_status error_add_names(const char *const *names) {
    for (size_t i = 0; names[i]; i++)
        error_format("%s%s %s", ce_error(NULL), i ? "," : "", names[i]);
    return CE_ERR_USAGE;
}
