/* fft INPUT OUTPUT: a two-dimensional high-pass filter, which leaves the edges of a picture. */
#include "common/options.h"
#include "files/picture.h"
#include "files/replace.h"
#include "timing.h"

#include <float.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REPEATS = 1000000 };

typedef struct Job {
    const char *input, *output, *stages;
    double cutoff;
    int repeats; /* 0: one run, not timed */
    ce_options runtime;
} Job;

static Job parse_job(int argc, char **argv) {
    static const char *const stage_names[] = {"tuned", "plain", NULL};
    Job job = {.stages = stage_names[0], .cutoff = 0.125};
    const example_option options[] = {
        {"stages", "KIND", "which stages run, by default the first of", .choices = stage_names,
         .text = &job.stages},
        {"cutoff", "C", "removes frequencies under C cycles a pixel (default: 0.125)", .most = DBL_MAX,
         .real = &job.cutoff},
        {"repeat", "R", "filters R more times, and prints their median time", .least = 1,
         .most = MOST_REPEATS, .integer = &job.repeats},
        {0},
    };
    const example_command command = {"INPUT OUTPUT",
                                     "High-pass filters a PNM, PNG or JPEG picture into a grey .pgm or .png.",
                                     2, 2, options};
    char **operands = parse_command_line(argc, argv, &command, &job.runtime);
    job.input = operands[0];
    job.output = operands[1];
    if (!is_output_name(job.output))
        usage_error("the output's name must end in .pgm or .png, and '%s' does not", job.output);
    return job;
}

static bool report_file(const char *path, const Problem *problem) {
    fprintf(stderr, "fft: %s: %s\n", path, problem->text);
    return false;
}

static bool report_runtime(const TaskManager *tm) {
    fprintf(stderr, "fft: %s\n", ce_error(tm));
    return false;
}

static bool time_runs(Filter *filter, const void *pixels, uint8_t *result, size_t repeats) {
    double *times = ce_allocate(filter->tm, repeats * sizeof *times);
    if (!times)
        return false;
    for (size_t i = 0; i < repeats; i++) {
        double start = now_ms();
        if (filter_run(filter, pixels, result) != CE_OK)
            return false;
        times[i] = now_ms() - start;
    }
    printf("median %.3f ms\n", median(times, repeats));
    return true;
}

/* The first run is never timed: it compiles kernels and touches pages, which is set-up. */
static bool filter_picture(TaskManager *tm, const Job *job, const Picture *input, uint8_t *result) {
    const FilterStages *stages = strcmp(job->stages, "plain") == 0 ? &plain_stages : tuned_stages(tm);
    Filter *filter = filter_create(tm, stages, input->format, job->cutoff);
    bool is_done = filter && filter_run(filter, input->pixels, result) == CE_OK &&
                   (job->repeats == 0 || time_runs(filter, input->pixels, result, (size_t)job->repeats));
    if (!is_done)
        report_runtime(tm);
    filter_destroy(filter);
    return is_done;
}

/* What this allocates goes with the manager. */
static bool run_job(TaskManager *tm, const Job *job) {
    Problem problem;
    Picture input;
    if (!can_replace_file(job->output, &problem))
        return report_file(job->output, &problem);
    if (!read_picture(tm, job->input, &input, &problem))
        return report_file(job->input, &problem);

    size_t width = input.format.width, height = input.format.height;
    Picture output = {{width, height, PIXEL_UINT8, UINT8_MAX}, ce_allocate(tm, width * height)};
    if (!output.pixels)
        return report_runtime(tm);
    if (!filter_picture(tm, job, &input, output.pixels))
        return false;
    return write_picture(job->output, &output, &problem) || report_file(job->output, &problem);
}

int main(int argc, char **argv) {
    Job job = parse_job(argc, argv);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit then fails the write, which cleans up */
    TaskManager *tm;
    bool is_done = ce_open(&tm, &job.runtime) == CE_OK ? run_job(tm, &job) : report_runtime(NULL);
    ce_close(tm);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
