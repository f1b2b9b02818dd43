/* Writing a file so that it ends up either whole or as it was. */
#ifndef EXAMPLE_COMMON_REPLACE_H
#define EXAMPLE_COMMON_REPLACE_H

#include "problem.h"

#include <stdio.h>

/* Finds, without changing anything, the reasons to fail that can be known before the work. */
bool can_replace_file(const char *path, Problem *problem);

/* Writes a temporary file and renames it. Follows symbolic links, keeps an existing file's permissions,
 * and writes straight to a pipe, a device, or the file that standard output or error goes to. */
bool replace_file(const char *path, const void *contents, size_t size, Problem *problem);

typedef bool Encoder(FILE *file, const void *subject, Problem *problem);

/* The same, for what `encode` writes. */
bool replace_file_by(const char *path, Encoder *encode, const void *subject, Problem *problem);

#endif
