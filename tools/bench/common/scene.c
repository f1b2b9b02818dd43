#include "scene.h"

#include "team.h"

typedef struct FilterJob {
    Filter *filter;
    const uint8_t *pixels;
} FilterJob;

/* Rings and noise, so that every part of the spectrum matters to the result. */
static void draw_picture(uint8_t *pixels, size_t width, size_t height) {
    uint32_t noise = 1;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            noise = noise * 1664525 + 1013904223;
            pixels[y * width + x] = (uint8_t)((x * x + y * y) / 512 % 128 + (noise >> 25));
        }
}

static FilterJob create_job(const Scene *scene, TaskManager *tm, const FilterStages *stages) {
    return (FilterJob){must_exist(tm, filter_create(tm, stages, scene->format, scene->cutoff)),
                       scene->pixels};
}

static void run_job(void *state, uint8_t *result) {
    const FilterJob *job = state;
    must_succeed(job->filter->tm, filter_run(job->filter, job->pixels, result));
}

Scene create_scene(TaskManager *tm, size_t width, size_t height, double cutoff) {
    Scene scene = {.tm = tm, .format = {width, height, PIXEL_UINT8, UINT8_MAX}, .cutoff = cutoff};
    scene.pixels = must_exist(tm, ce_allocate(tm, width * height));
    scene.expected = must_exist(tm, ce_allocate(tm, width * height));
    draw_picture(scene.pixels, width, height);
    FilterJob plain = create_job(&scene, tm, &plain_stages);
    run_job(&plain, scene.expected);
    filter_destroy(plain.filter);
    return scene;
}

void destroy_scene(const Scene *scene) {
    ce_free(scene->tm, scene->pixels);
    ce_free(scene->tm, scene->expected);
}

Answer answer_of(const Scene *scene) {
    return (Answer){scene->expected, scene->format.width * scene->format.height, 1};
}

void prepare_filter_runner(Runner *runner, const Scene *scene, TaskManager *tm, const FilterStages *stages) {
    FilterJob *job = must_exist(tm, ce_allocate(tm, sizeof *job));
    if (runner->peer_threads)
        begin_peer_turn(runner->peer_threads);
    *job = create_job(scene, tm, stages);
    if (runner->peer_threads)
        end_peer_turn();
    runner->run = run_job;
    runner->state = job;
}

void destroy_filter_runner(const Runner *runner) {
    FilterJob *job = runner->state;
    TaskManager *tm = job->filter->tm;
    filter_destroy(job->filter);
    ce_free(tm, job);
}
