/* The forces among blocks of bodies. Each pair of blocks is one task, which adds to the forces of both. */
#ifndef BENCH_NBODY_BODIES_H
#define BENCH_NBODY_BODIES_H

#include <stdbool.h>

enum { MOST_BODIES = 500 }; /* in a block */

typedef struct Vector {
    double x, y, z;
} Vector;

/* No two blocks share a cache line. */
typedef struct Block {
    _Alignas(128) Vector at[MOST_BODIES];
} Block;

typedef struct World {
    int blocks, bodies; /* and in each of them */
    Block *places, *forces;
} World;

void attract(int bodies, const Block *a, const Block *b, Block *on_a, Block *on_b);

/* Each of these runs all the pairs, in the order (0, 1), (0, 2) and so on as far as it keeps one. */
void attract_serially(const World *world);
void attract_with_openmp(const World *world);
void attract_with_starpu(const World *world);

/* StarPU has the forces from the first call to the second. An arbiter lets a task take both its blocks at
 * once, and without one it takes them in turn. */
void register_forces(const World *world, bool has_arbiter);
void unregister_forces(const World *world);

#endif
