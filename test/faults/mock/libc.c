/* The C library's calls that take memory, a thread or a descriptor. */
#include "mock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

static bool runs_out(const char *name) {
    bool fails = call_fails(name);
    if (fails)
        errno = ENOMEM;
    return fails;
}

#define TAKE(function, ...) (runs_out(#function) ? NULL : note_taken(REAL(function)(__VA_ARGS__), #function))

/* ---- Memory ---- */

MOCK(void *, malloc, size_t bytes) {
    return TAKE(malloc, bytes);
}

MOCK(void *, calloc, size_t count, size_t bytes) {
    return TAKE(calloc, count, bytes);
}

MOCK(void *, aligned_alloc, size_t alignment, size_t bytes) {
    return TAKE(aligned_alloc, alignment, bytes);
}

MOCK(char *, strdup, const char *text) {
    return TAKE(strdup, text);
}

MOCK(void *, reallocarray, void *old, size_t count, size_t bytes) {
    if (runs_out("reallocarray"))
        return NULL;
    note_given(old);
    return note_taken(REAL(reallocarray)(old, count, bytes), "reallocarray");
}

MOCK(int, asprintf, char **text, const char *format, ...) {
    if (runs_out("asprintf"))
        return -1;
    va_list arguments;
    va_start(arguments, format);
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    int length = vasprintf(text, format, arguments);
    va_end(arguments);
    note_taken(*text, "asprintf");
    return length;
}

MOCK(void, free, void *memory) {
    note_given(memory);
    REAL(free)(memory);
}

/* The C library frees a thread's own data when the thread ends. */
MOCK(int, pthread_setspecific, pthread_key_t key, const void *value) {
    if (call_fails("pthread_setspecific"))
        return ENOMEM;
    note_given(value);
    return REAL(pthread_setspecific)(key, value);
}

MOCK(void *, mmap, void *at, size_t bytes, int protection, int flags, int file, off_t offset) {
    void *memory = TAKE(mmap, at, bytes, protection, flags, file, offset);
    return memory ? memory : MAP_FAILED;
}

MOCK(int, mprotect, void *memory, size_t bytes, int protection) {
    return runs_out("mprotect") ? -1 : REAL(mprotect)(memory, bytes, protection);
}

MOCK(int, munmap, void *memory, size_t bytes) {
    note_given(memory);
    return REAL(munmap)(memory, bytes);
}

/* ---- Threads ---- */

MOCK(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
     void *argument) {
    int error =
        call_fails("pthread_create") ? EAGAIN : REAL(pthread_create)(thread, attributes, start, argument);
    if (!error)
        note_taken((void *)*thread, "pthread_create");
    return error;
}

MOCK(int, pthread_join, pthread_t thread, void **result) {
    note_given((void *)thread);
    return REAL(pthread_join)(thread, result);
}

MOCK(int, pthread_getattr_np, pthread_t thread, pthread_attr_t *attributes) {
    return call_fails("pthread_getattr_np") ? ENOMEM : REAL(pthread_getattr_np)(thread, attributes);
}

/* ---- Files ---- */

static void *descriptor(int file) {
    return (void *)(intptr_t)(file + 1);
}

MOCK(int, open, const char *path, int flags, mode_t mode) {
    int file = runs_out("open") ? -1 : REAL(open)(path, flags, mode);
    note_taken(descriptor(file), "open");
    return file;
}

MOCK(int, mkostemp, char *name, int flags) {
    int file = runs_out("mkostemp") ? -1 : REAL(mkostemp)(name, flags);
    note_taken(descriptor(file), "mkostemp");
    return file;
}

MOCK(int, close, int file) {
    note_given(descriptor(file));
    return REAL(close)(file);
}

MOCK(FILE *, fopen, const char *path, const char *mode) {
    return TAKE(fopen, path, mode);
}

MOCK(FILE *, fdopen, int file, const char *mode) {
    FILE *stream = TAKE(fdopen, file, mode);
    if (stream)
        note_given(descriptor(file));
    return stream;
}

MOCK(FILE *, open_memstream, char **text, size_t *length) {
    return TAKE(open_memstream, text, length);
}

MOCK(int, fclose, FILE *stream) {
    note_given(stream);
    return REAL(fclose)(stream);
}
