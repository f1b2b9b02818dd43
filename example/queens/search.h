/* Places queens on a square board, so that none attacks another. */
#ifndef QUEENS_SEARCH_H
#define QUEENS_SEARCH_H

#include <ceria/ceria.h>

enum { MAX_SIDE = 32 };

typedef struct Solutions {
    uint64_t count;            /* 1 at most, for a search that stops at the first */
    uint8_t columns[MAX_SIDE]; /* of that one's queen in each row */
} Solutions;

HTask spawn_queens(TaskManager *tm, int side, bool stops_at_first, Solutions *solutions);

#endif
