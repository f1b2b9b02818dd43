/* The calling thread's error sentence, and the macros that every file uses. */
#ifndef OS_ERROR_H
#define OS_ERROR_H

#include <assert.h>
#include <ceria/ceria.h>

#define ERROR_BYTES 1024

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* These keep a function out of line: a RARE one is seldom called, and one APART is large. */
#define RARE __attribute__((noinline, cold))
#define APART __attribute__((noinline))
/* On the path of every task: inlines all that it calls, but for RARE and APART functions. */
#define HOT __attribute__((flatten, hot))

/* The struct of which `pointer` is a member. */
#define CONTAINER_OF(pointer, type, member) ((type *)((uintptr_t)(pointer)-offsetof(type, member)))

/* An invariant of the library's own. The builds with sanitizers check it. */
#ifdef CERIA_ASSERTS
#define ASSERT(condition) assert(condition)
#else
#define ASSERT(condition) ((void)0)
#endif

/* Sets the sentence, which the arguments may quote. */
void error_format(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

/* Appends a list that ends in NULL to the sentence, and returns CE_ERR_USAGE. */
ce_status error_add_names(const char *const *names);

/* Keeps the thread's sentence in `buffer` from now on or, for NULL, goes back to the one that it had. */
void error_divert(char buffer[ERROR_BYTES]);

/* Sets the sentence and yields `status`. */
#define error_set(status, ...) (error_format(__VA_ARGS__), (status))
#define error_no_memory() error_set(CE_ERR_MEMORY, "out of memory")

#endif
