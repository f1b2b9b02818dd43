/* What the checker writes where nothing should be read or written. It is laid by address, as aligned words,
 * and is a NaN both as a float and as a double. */
#ifndef CELL_POISON_H
#define CELL_POISON_H

#include <stddef.h>
#include <stdint.h>

#define POISON_WORD UINT32_C(0xFFF5A5C3)
/* Poison on each side of a buffer. */
#define GUARD_BYTES 32

void poison_fill(void *start, size_t bytes, uint32_t word);

/* The first byte that is no longer poison, or NULL. */
const char *poison_find_damage(const void *start, size_t bytes);

/* The first aligned word that is still poison, or NULL. */
const char *poison_find_word(const void *start, size_t bytes);

#endif
