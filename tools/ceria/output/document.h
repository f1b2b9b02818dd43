/* The files that the command writes. Each replaces the old one whole, or leaves it as it was. */
#ifndef CERIA_OUTPUT_DOCUMENT_H
#define CERIA_OUTPUT_DOCUMENT_H

#include <stdbool.h>
#include <stdio.h>

/* Both print the reason for a failure, and succeed with nothing done if `path` is NULL. */

/* For use before the work. */
bool can_save_document(const char *path);

typedef void DocumentWriter(FILE *out, const void *subject);
bool save_document(const char *path, DocumentWriter *write, const void *subject);

/* What the writer writes, for free(). */
char *written_text(DocumentWriter *write, const void *subject) __attribute__((returns_nonnull));

#endif
