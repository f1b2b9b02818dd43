#ifndef SORT_SORT_H
#define SORT_SORT_H

#include <ceria/ceria.h>

/* Sorts up to 2^31 - 1 keys, smallest first, with as much memory again. On failure, ce_error says why. */
ce_status sort_keys(TaskManager *tm, uint32_t *keys, size_t count);

#endif
