/* The calling thread's error sentence. */
#ifndef CORE_ERROR_H
#define CORE_ERROR_H

#include <ceria/ceria.h>

#define ERROR_BYTES 1024

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* Keeps a rare path out of the function that every task runs. */
#define RARE __attribute__((noinline, cold))
#define APART __attribute__((noinline))
/* On the path of every task: inlines all that it calls, but for those two kinds. */
#define HOT __attribute__((flatten))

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
