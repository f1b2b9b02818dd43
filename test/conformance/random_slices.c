/* Seeded random slices and index spaces, against a model that asks of each byte whose it is. */
#include "random_step.h"
#include "tasks/probe.h"

#include <inttypes.h>
#include <string.h>

CE_EXTERN_TASK(probe_slices);

enum { SPACE = 192, MAX_SIZE = 96, MAX_INDICES = 5 * 3 * 2, CPU_TRIALS = 8000, GPU_TRIALS = 3000 };

typedef enum Verdict { ACCEPTED, OUTSIDE, PARTLY_OVERLAPPING, ENTRIES_OVERLAP, VERDICTS } Verdict;

typedef struct Entry {
    int64_t at, size; /* in the trial's memory */
    ce_slice slice;
} Entry;

typedef struct Trial {
    int64_t nx, ny, nz;
    Entry input, output;
    uint8_t memory[SPACE];
    Probe probes[MAX_INDICES];
} Trial;

/* One index's slice, with its halo. */
typedef struct Part {
    ce_shape shape;
    bool has[SPACE];
} Part;

static int64_t between(uint64_t *random, int64_t lowest, int64_t highest) {
    return lowest + (int64_t)draw(random, (size_t)(highest - lowest + 1));
}

static int64_t index_count(const Trial *trial) {
    return trial->nx * trial->ny * trial->nz;
}

/* Most strides step over all that came before, as real ones do, and so lie at the edge of an overlap. */
static void draw_stride(uint64_t *random, int64_t count, int64_t *span, int64_t *stride, int64_t *offset) {
    size_t kind = draw(random, 8);
    *stride = kind == 0   ? 0
              : kind == 1 ? between(random, 1, 12)
              : kind == 2 ? *span + between(random, -1, 1)
                          : *span;
    *span += *stride * (count - 1);
    if (draw(random, 6) == 0) {
        *offset += *stride * (count - 1);
        *stride = -*stride;
    }
}

static Entry draw_entry(uint64_t *random, const Trial *trial) {
    if (draw(random, 10) == 0)
        return (Entry){.size = between(random, 1, MAX_SIZE)};
    ce_slice slice = {.offset = draw(random, 3) ? 0 : between(random, -1, 5), .bytes = between(random, 1, 4)};
    int64_t span = slice.bytes;
    draw_stride(random, trial->nx, &span, &slice.stride_x, &slice.offset);
    if (draw(random, 2)) {
        slice.rows = between(random, 1, 3);
        slice.pitch = span > 2 ? span + between(random, -2, 2) : between(random, 1, 4);
        span = slice.rows * slice.pitch;
    }
    draw_stride(random, trial->ny, &span, &slice.stride_y, &slice.offset);
    draw_stride(random, trial->nz, &span, &slice.stride_z, &slice.offset);
    int64_t unit = slice.pitch ? slice.pitch : 1, units = span / unit + between(random, -2, 2);
    return (Entry){.size = unit * ce_least_(units > 1 ? units : 1, MAX_SIZE / unit), .slice = slice};
}

static void draw_input(uint64_t *random, Trial *trial) {
    Entry *input = &trial->input;
    size_t kind = draw(random, 8);
    *input = kind < 3 ? trial->output : draw_entry(random, trial);
    if (kind == 0)
        return;
    input->at = kind < 5 ? between(random, 0, 8) : SPACE - input->size;
    if (input->slice.bytes && draw(random, 2)) {
        input->slice.halo = between(random, 0, 3);
        input->slice.halo_rows = input->slice.pitch ? between(random, 0, 2) : 0;
    }
}

static void draw_trial(uint64_t *random, Trial *trial, bool keeps_shapes_few) {
    memset(trial, 0, sizeof *trial);
    trial->nx = between(random, keeps_shapes_few ? 2 : 1, 5);
    trial->ny = between(random, 1, 3);
    trial->nz = keeps_shapes_few && trial->ny == 1 ? 1 : between(random, 1, 2);
    trial->output = draw_entry(random, trial);
    trial->output.at = between(random, 0, 8);
    draw_input(random, trial);
    for (size_t i = 0; i < SPACE; i++)
        trial->memory[i] = (uint8_t)draw(random, UINT8_MAX); /* never the value that the task writes */
}

static int64_t start_of(const Trial *trial, const Entry *entry, int64_t index) {
    const ce_slice *slice = &entry->slice;
    return slice->offset + index % trial->nx * slice->stride_x +
           index / trial->nx % trial->ny * slice->stride_y + index / trial->nx / trial->ny * slice->stride_z;
}

/* A run of bytes is a tile in a matrix of one row. */
static Part part_of(const Trial *trial, const Entry *entry, int64_t index) {
    const ce_slice *slice = &entry->slice;
    int64_t start = start_of(trial, entry, index), pitch = slice->pitch ? slice->pitch : entry->size;
    int64_t bytes = slice->bytes ? slice->bytes : entry->size, rows = slice->pitch ? slice->rows : 1;
    Part part = {.shape = {.pitch = slice->pitch, .planes = 1}};
    for (int64_t byte = 0; byte < entry->size; byte++) {
        int64_t row = byte / pitch - start / pitch, column = byte % pitch - start % pitch;
        if (row < -slice->halo_rows || row >= rows + slice->halo_rows || column < -slice->halo ||
            column >= bytes + slice->halo)
            continue;
        part.has[entry->at + byte] = true;
        if (row == 0)
            ++*(column < 0 ? &part.shape.before : column < bytes ? &part.shape.bytes : &part.shape.after);
        if (column == 0)
            ++*(row < 0 ? &part.shape.above : row < rows ? &part.shape.rows : &part.shape.below);
    }
    return part;
}

static bool is_inside(const Trial *trial, const Entry *entry) {
    for (int64_t index = 0; index < index_count(trial); index++)
        if (start_of(trial, entry, index) < 0 || start_of(trial, entry, index) >= entry->size)
            return false;
    return true;
}

static bool is_first_at_its_output(const Trial *trial, int64_t index) {
    for (int64_t earlier = 0; earlier < index; earlier++)
        if (start_of(trial, &trial->output, earlier) == start_of(trial, &trial->output, index))
            return false;
    return true;
}

static bool is_in_place(const Trial *trial) {
    return memcmp(&trial->input, &trial->output, sizeof(Entry)) == 0;
}

/* Tells each index what to do, and fills in what the memory and the probes should hold afterwards. */
static Verdict predict(Trial *trial, Trial *model) {
    *model = *trial;
    if (!is_inside(trial, &trial->input) || !is_inside(trial, &trial->output))
        return OUTSIDE;
    bool is_read[SPACE] = {false}, is_written[SPACE] = {false};
    for (int64_t index = 0; index < index_count(trial); index++) {
        Part in = part_of(trial, &trial->input, index), out = part_of(trial, &trial->output, index);
        bool writes = is_first_at_its_output(trial, index), reads = writes || !is_in_place(trial);
        trial->probes[index] = (Probe){.reads = reads, .writes = writes};
        model->probes[index] = (Probe){reads, writes, in.shape, out.shape, 0};
        for (size_t i = 0; i < SPACE; i++) {
            if (writes && out.has[i] && is_written[i])
                return PARTLY_OVERLAPPING;
            is_read[i] |= in.has[i];
            is_written[i] |= out.has[i];
            model->probes[index].sum += reads && in.has[i] ? trial->memory[i] : 0;
        }
    }
    for (size_t i = 0; i < SPACE; i++) {
        if (is_read[i] && is_written[i] && !is_in_place(trial))
            return ENTRIES_OVERLAP;
        if (is_written[i])
            model->memory[i] = UINT8_MAX;
    }
    return ACCEPTED;
}

static ce_status launch(TaskManager *tm, Trial *trial) {
    const Entry *input = &trial->input, *output = &trial->output;
    HTask t = task_writing(tm, CE_TASK(probe_slices), trial->memory + output->at, (size_t)output->size);
    ce_slice_output(t, 0, output->slice);
    ce_overwrite(t, 0);
    ce_set_input(t, 0, trial->memory + input->at, (size_t)input->size);
    ce_slice_input(t, 0, input->slice);
    ce_set_output(t, 1, trial->probes, sizeof trial->probes);
    ce_slice_output(t, 1, slice_per_index(sizeof(Probe), (size_t)trial->nx, (size_t)trial->ny));
    ce_set_param(t, 0, UINT8_MAX);
    return ce_iterate(t, (size_t)trial->nx, (size_t)trial->ny, (size_t)trial->nz);
}

static void predict_pitches(TaskManager *tm, const Trial *trial, Trial *model) {
    for (int64_t index = 0; index < index_count(trial); index++) {
        const Probe *seen = &trial->probes[index];
        Probe *probe = &model->probes[index];
        probe->input.pitch = expected_pitch(tm, probe->input.pitch, seen->input.pitch);
        probe->output.pitch = expected_pitch(tm, probe->output.pitch, seen->output.pitch);
    }
}

static bool check(TaskManager *tm, Trial *trial, Trial *model, Verdict verdict) {
    static const char *const causes[VERDICTS] = {
        [OUTSIDE] = "outside", [PARTLY_OVERLAPPING] = "partly overlap", [ENTRIES_OVERLAP] = "overlaps input"};
    if (verdict != ACCEPTED)
        return EXPECT_REFUSED(tm, launch(tm, trial), "probe_slices", causes[verdict]);
    bool has_run = EXPECT_OK(launch(tm, trial));
    has_run &= EXPECT_OK(ce_wait_all(tm));
    predict_pitches(tm, trial, model);
    return has_run && EXPECT_BYTES(trial->probes, model->probes, sizeof model->probes) &&
           EXPECT_BYTES(trial->memory, model->memory, SPACE);
}

TEST(random_slices_match_a_model_of_each_byte) {
    Trial *trial = test_memory(sizeof *trial), *model = test_memory(sizeof *model);
    int trials = has_gpu(tm) ? GPU_TRIALS : CPU_TRIALS, seen[VERDICTS] = {0};
    uint64_t random = first_seed;
    for (int i = 0; i < trials; i++) {
        set_context("seed %" PRIu64 ", trial %d", first_seed, i);
        draw_trial(&random, trial, has_gpu(tm));
        Verdict verdict = predict(trial, model);
        if (!check(tm, trial, model, verdict))
            return;
        seen[verdict]++;
    }
    for (int verdict = 0; verdict < VERDICTS; verdict++)
        EXPECT(seen[verdict] > trials / 50);
}
