/* Allocation for the command, which ends with a message if memory runs out. */
#ifndef CERIA_ALLOCATE_H
#define CERIA_ALLOCATE_H

#include <stdarg.h>
#include <stddef.h>

/* Returns what an allocating call returned, if that is not NULL. */
void *allocated(void *memory) __attribute__((returns_nonnull));

/* Formatted text, for free(). */
char *new_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *new_text_from(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

#endif
