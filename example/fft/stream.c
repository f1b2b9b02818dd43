#include "stream.h"

#include "common/replace.h"
#include "common/timing.h"
#include "files/picture.h"

#include <stdio.h>
#include <unistd.h>

typedef struct Slot {
    const Job *job;
    Picture input, output;
    FilterGraph tasks;
} Slot;

typedef struct Stream {
    TaskManager *tm;
    StreamSettings settings;
    Filter *filter; /* for the format of every picture in flight */
    Slot slots[PICTURES_IN_FLIGHT];
    size_t started, finished; /* picture n lies in slot n modulo their number */
    size_t total, written, failed;
    bool shows_progress;
} Stream;

static void erase_progress(const Stream *stream) {
    if (stream->shows_progress)
        fputs("\r\033[K", stderr);
}

static void show_progress(const Stream *stream) {
    if (stream->shows_progress)
        fprintf(stderr, "\r%zu of %zu pictures", stream->written + stream->failed, stream->total);
}

static void report(Stream *stream, const char *path, const char *reason) {
    erase_progress(stream);
    fprintf(stderr, "fft: %s: %s\n", path, reason);
    stream->failed++;
}

static ce_status start_slot(const Stream *stream, Slot *slot) {
    return filter_start_graph(stream->filter, slot->input.pixels, slot->output.pixels, &slot->tasks);
}

/* The first run is never timed: it compiles kernels and touches pages, which is set-up. */
static bool time_runs(const Stream *stream, Slot *slot) {
    size_t repeats = (size_t)stream->settings.repeats;
    if (repeats == 0)
        return true;
    double *times = ce_allocate(stream->tm, repeats * sizeof *times);
    if (!times)
        return false;
    for (size_t i = 0; i < repeats; i++) {
        double start = now_ms();
        if (start_slot(stream, slot) != CE_OK || ce_wait_all(stream->tm) != CE_OK)
            return false;
        times[i] = now_ms() - start;
    }
    printf("median %.3f ms\n", median(times, repeats));
    return true;
}

static void finish_oldest(Stream *stream) {
    Slot *slot = &stream->slots[stream->finished++ % PICTURES_IN_FLIGHT];
    Problem problem;
    if (ce_wait(slot->tasks.last_task) != CE_OK || !time_runs(stream, slot))
        report(stream, slot->job->input, ce_error(stream->tm));
    else if (!write_picture(slot->job->output, &slot->output, &problem))
        report(stream, slot->job->output, problem.text);
    else
        stream->written++;
    show_progress(stream);
}

static void finish_all(Stream *stream) {
    while (stream->finished < stream->started)
        finish_oldest(stream);
}

static bool is_same_format(PixelFormat a, PixelFormat b) {
    return a.width == b.width && a.height == b.height && a.type == b.type && a.white == b.white;
}

/* One filter at a time, since its buffers are several times the size of a picture. */
static bool prepare_filter(Stream *stream, PixelFormat format) {
    if (stream->filter && is_same_format(stream->filter->format, format))
        return true;
    finish_all(stream);
    for (size_t i = 0; i < PICTURES_IN_FLIGHT; i++)
        filter_clear_graph(&stream->slots[i].tasks);
    filter_destroy(stream->filter);
    const FilterStages *stages =
        stream->settings.is_plain ? &plain_stages : tuned_stages_for(stream->tm, format);
    stream->filter = filter_create(stream->tm, stages, format, stream->settings.cutoff);
    return stream->filter != NULL;
}

static bool read_into_slot(TaskManager *tm, Slot *slot, Problem *problem) {
    if (!read_picture(tm, slot->job->input, &slot->input, problem))
        return false;
    PixelFormat grey = {slot->input.format.width, slot->input.format.height, PIXEL_UINT8, UINT8_MAX};
    return reshape_picture(tm, &slot->output, grey, problem);
}

/* A picture that has grown, or failed to, has lost the memory that the graph declares. */
static bool fill_slot(TaskManager *tm, Slot *slot, Problem *problem) {
    size_t capacity = slot->input.capacity + slot->output.capacity;
    bool is_filled = read_into_slot(tm, slot, problem);
    if (!is_filled || capacity != slot->input.capacity + slot->output.capacity)
        filter_clear_graph(&slot->tasks);
    return is_filled;
}

static void start_job(Stream *stream, const Job *job) {
    Slot *slot = &stream->slots[stream->started % PICTURES_IN_FLIGHT];
    slot->job = job;
    Problem problem;
    if (!can_replace_file(job->output, &problem))
        report(stream, job->output, problem.text);
    else if (!fill_slot(stream->tm, slot, &problem))
        report(stream, job->input, problem.text);
    else if (!prepare_filter(stream, slot->input.format) || start_slot(stream, slot) != CE_OK)
        report(stream, job->input, ce_error(stream->tm));
    else
        stream->started++;
}

/* The pictures' memory, and the graphs, go with the manager. */
bool run_stream(TaskManager *tm, JobList list, StreamSettings settings) {
    Stream stream = {.tm = tm, .settings = settings, .total = list.count};
    stream.shows_progress = list.count > 1 && isatty(STDERR_FILENO);
    for (size_t i = 0; i < list.count; i++) {
        show_progress(&stream);
        start_job(&stream, &list.jobs[i]);
        if (stream.started - stream.finished == PICTURES_IN_FLIGHT)
            finish_oldest(&stream);
    }
    finish_all(&stream);
    erase_progress(&stream);
    filter_destroy(stream.filter);
    return stream.failed == 0;
}
