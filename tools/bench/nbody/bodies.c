#include "bodies.h"

#include <math.h>

/* Unit masses, softened so that near neighbours stay finite. */
void attract(int bodies, const Block *a, const Block *b, Block *on_a, Block *on_b) {
    const double softening = 0.01;
    for (int i = 0; i < bodies; i++) {
        Vector own = on_a->at[i];
        for (int j = 0; j < bodies; j++) {
            Vector d = {b->at[j].x - a->at[i].x, b->at[j].y - a->at[i].y, b->at[j].z - a->at[i].z};
            double square = d.x * d.x + d.y * d.y + d.z * d.z + softening, pull = 1 / (square * sqrt(square));
            Vector *other = &on_b->at[j];
            own = (Vector){own.x + pull * d.x, own.y + pull * d.y, own.z + pull * d.z};
            *other = (Vector){other->x - pull * d.x, other->y - pull * d.y, other->z - pull * d.z};
        }
        on_a->at[i] = own;
    }
}

void attract_serially(const World *world) {
    for (int i = 0; i < world->blocks; i++)
        for (int j = i + 1; j < world->blocks; j++)
            attract(world->bodies, &world->places[i], &world->places[j], &world->forces[i],
                    &world->forces[j]);
}
