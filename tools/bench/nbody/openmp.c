#include "bodies.h"

/* The places are constant, so they need no clause. */
void attract_with_openmp(const World *world) {
    Block *places = world->places, *forces = world->forces;
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < world->blocks; i++)
        for (int j = i + 1; j < world->blocks; j++)
#pragma omp task depend(mutexinoutset : forces[i], forces[j])
            attract(world->bodies, &places[i], &places[j], &forces[i], &forces[j]);
}
