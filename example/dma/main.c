/* The PPE's side: declares the buffers, starts the tasks and checks the result. */
#include "common/options.h"
#include "dma.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { CHUNKS = 256, CHUNKS_PER_INDEX = 16, MOST_STAGES = 6 };

/* DMA needs 16-byte alignment, which a plain array of floats lacks. */
static _Alignas(128) float in[CHUNKS * CHUNK_FLOATS], out[CHUNKS * CHUNK_FLOATS];

static void declare_input(HTask t, size_t bytes, bool is_remote) {
    ce_set_input(t, 0, in, bytes);
    if (is_remote)
        ce_remote_input(t, 0);
}

static void declare_output(HTask t, size_t bytes, bool is_remote) {
    ce_set_output(t, 0, out, bytes);
    ce_overwrite(t, 0);
    if (is_remote)
        ce_remote_output(t, 0);
}

/* Waits, and returns whether the first `count` floats have grown by `gain`. */
static bool check(TaskManager *tm, int count, int gain) {
    if (ce_wait_all(tm) != CE_OK) {
        fprintf(stderr, "dma: %s\n", ce_error(tm));
        return false;
    }
    int right = 0;
    for (int i = 0; i < count; i++)
        right += out[i] == in[i] + (float)gain;
    printf("%d of %d numbers right on %s; the first is %g\n", right, count, ce_get_info(tm).backend, out[0]);
    ce_stats stats = ce_get_stats(tm);
    printf("%" PRIu64 " gets, %" PRIu64 " puts\n", stats.dma_gets, stats.dma_puts);
    return right == count;
}

static bool run_stream(TaskManager *tm, const ce_definition *kernel) {
    HTask t = ce_create_task(tm, kernel);
    declare_input(t, sizeof in, true);
    declare_output(t, sizeof out, true);
    ce_slice_input(t, 0, ce_elements(CHUNKS_PER_INDEX * CHUNK_BYTES));
    ce_slice_output(t, 0, ce_elements(CHUNKS_PER_INDEX * CHUNK_BYTES));
    ce_set_param(t, PARAM_CHUNKS, CHUNKS_PER_INDEX);
    ce_iterate(t, CHUNKS / CHUNKS_PER_INDEX, 1, 1);
    return check(tm, CHUNKS * CHUNK_FLOATS, 1);
}

static bool run_pipeline(TaskManager *tm) {
    int spes = ce_get_info(tm).spes, stages = spes < MOST_STAGES ? spes : MOST_STAGES;
    if (stages < 2) {
        fprintf(stderr, "dma: the pipeline needs two SPEs or more, and has %d: see --backend and --workers\n",
                spes);
        return false;
    }
    /* Stages must run at the same time, so no two may declare bytes that would order them. */
    for (int stage = 0; stage < stages; stage++) {
        HTask t = ce_create_task(tm, CE_TASK(pipeline_stage));
        if (stage == 0)
            declare_input(t, sizeof in, true);
        if (stage == stages - 1)
            declare_output(t, sizeof out, true);
        ce_set_param(t, PARAM_CHUNKS, CHUNKS);
        ce_set_param(t, PARAM_STAGE, stage);
        ce_set_param(t, PARAM_STAGES, stages);
        ce_set_cpu(t, CE_SPE(stage));
        ce_spawn(t);
    }
    uint32_t chunks;
    if (ce_spe_mail_read(tm, stages - 1, &chunks) == CE_OK) /* otherwise the wait has the cause */
        printf("%" PRIu32 " chunks went through %d SPEs\n", chunks, stages);
    return check(tm, CHUNKS * CHUNK_FLOATS, stages);
}

static bool run_bug(TaskManager *tm, const char *name) {
    const Bug *bug = bugs;
    while (strcmp(bug->name, name) != 0)
        bug++;
    HTask t = ce_create_task(tm, bug->task);
    declare_input(t, CHUNK_BYTES, bug->is_remote);
    declare_output(t, CHUNK_BYTES, bug->is_remote);
    ce_set_cpu(t, ce_get_info(tm).spes > 0 ? CE_SPE(0) : CE_ANY);
    ce_spawn(t);
    return check(tm, CHUNK_FLOATS, 1);
}

static bool run_mode(TaskManager *tm, const char *mode) {
    if (strcmp(mode, "pipeline") == 0)
        return run_pipeline(tm);
    return run_stream(tm, strcmp(mode, "single") == 0 ? CE_TASK(single_buffered) : CE_TASK(double_buffered));
}

int main(int argc, char **argv) {
    const char *mode = "double", *modes[] = {"double", "single", "pipeline", NULL};
    const char *bug = NULL, *bug_names[BUG_COUNT + 1] = {NULL};
    for (int i = 0; i < BUG_COUNT; i++)
        bug_names[i] = bugs[i].name;
    const example_option own_options[] = {
        {"mode", "NAME", "how the data moves, by default the first of", .choices = modes, .text = &mode},
        {"bug", "NAME", "run a wrong task instead", .choices = bug_names, .text = &bug},
        {0}};
    example_command command = {.summary = "Adds one to a million numbers, by DMA.", .options = own_options};
    ce_options options = {0};
    parse_command_line(argc, argv, &command, &options);
    for (int i = 0; i < CHUNKS * CHUNK_FLOATS; i++)
        in[i] = (float)i;

    TaskManager *tm;
    if (ce_open(&tm, &options) != CE_OK) {
        fprintf(stderr, "dma: %s\n", ce_error(tm));
        return 1;
    }
    bool is_right = bug ? run_bug(tm, bug) : run_mode(tm, mode);
    if (ce_close(tm) != CE_OK) {
        fprintf(stderr, "dma: %s\n", ce_error(NULL));
        return 1;
    }
    return !is_right;
}
