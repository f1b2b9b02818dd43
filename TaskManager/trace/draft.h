/* A draft takes an old file's place once it is whole. Until then it has no name, so a program that is killed
 * leaves nothing behind. */
#ifndef TRACE_DRAFT_H
#define TRACE_DRAFT_H

#include <stdbool.h>

/* It gets the old one's owner and permissions, as far as allowed. -1 if the folder can hold no draft, or if
 * there is nothing to lose: whoever made an empty file may have kept it open to read. */
int draft_open(int old, const char *path);

/* False if the old file stays, as one does that is mounted by itself. */
bool draft_replace(int draft, const char *path);

#endif
