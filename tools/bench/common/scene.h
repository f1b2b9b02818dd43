/* The picture that the benchmarks filter, and the runners that do it. */
#ifndef BENCH_COMMON_SCENE_H
#define BENCH_COMMON_SCENE_H

#include "checks.h"
#include "filter.h"

typedef struct Scene {
    TaskManager *tm; /* owns the memory */
    PixelFormat format;
    double cutoff;
    uint8_t *pixels, *expected;
} Scene;

/* Draws 8-bit pixels, and filters them with the plain stages. */
Scene create_scene(TaskManager *tm, size_t width, size_t height, double cutoff);
void destroy_scene(const Scene *scene);

/* A result must be within one level of the plain stages'. */
Answer answer_of(const Scene *scene);

/* Sets the `run` and `state` of a runner, which then filters the scene on `tm`. */
void prepare_filter_runner(Runner *runner, const Scene *scene, TaskManager *tm, const FilterStages *stages);
void destroy_filter_runner(const Runner *runner);

#endif
