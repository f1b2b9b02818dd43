#include "os/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A library that dlopen loads has only some hundred bytes of fast thread-local storage to count on, so a
 * thread's sentence is on the heap, from its first error to its end. */
static pthread_key_t sentence_key;
static bool has_key;
static _Thread_local char *diverted;
static _Thread_local bool has_failed;

__attribute__((constructor(101))) static void create_key(void) {
    has_key = pthread_key_create(&sentence_key, free) == 0;
}

/* NULL before the thread's first error. */
static char *sentence(void) {
    return diverted ? diverted : has_key ? pthread_getspecific(sentence_key) : NULL;
}

static char *new_sentence(void) {
    has_failed = true;
    char *text = has_key ? malloc(ERROR_BYTES) : NULL;
    if (!text || pthread_setspecific(sentence_key, text) == 0)
        return text;
    free(text);
    return NULL;
}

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
    char *kept = sentence() ? sentence() : new_sentence();
    if (kept)
        memcpy(kept, text, strlen(text) + 1);
}

const char *ce_error(const TaskManager *tm) {
    const char *text = sentence();
    if (!text && has_failed)
        return "out of memory";
    return text && *text ? text : "no error";
}

ce_status error_add_names(const char *const *names) {
    for (size_t i = 0; names[i]; i++)
        error_format("%s%s %s", ce_error(NULL), i ? "," : "", names[i]);
    return CE_ERR_USAGE;
}
