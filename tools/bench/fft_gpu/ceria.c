/* The tuned stages, through the calls that the fft program makes. */
#include "gpu_filter.h"
#include "stream.h"

typedef struct CeriaEntry {
    Entry base;
    Filter *filter;
} CeriaEntry;

static const char *open_device(const char *device_name) {
    return device_name;
}

static void prepare_stages(Entry *entry, const FilterStages *stages) {
    const Scene *scene = entry->scene;
    TaskManager *tm = scene->tm;
    ((CeriaEntry *)entry)->filter = must_exist(tm, filter_create(tm, stages, scene->format, scene->cutoff));
    for (size_t i = 0; i < entry->count; i++) {
        entry->pixels[i] = must_exist(tm, ce_allocate(tm, entry->bytes));
        entry->results[i] = must_exist(tm, ce_allocate(tm, entry->bytes));
    }
}

static void prepare_unpruned(Entry *entry) {
    prepare_stages(entry, &unpruned_gpu_stages);
}

static void prepare_pruned(Entry *entry) {
    prepare_stages(entry, &tuned_gpu_stages);
}

static void destroy(Entry *entry) {
    filter_destroy(((CeriaEntry *)entry)->filter);
    for (size_t i = 0; i < entry->count; i++) {
        ce_free(entry->scene->tm, entry->pixels[i]);
        ce_free(entry->scene->tm, entry->results[i]);
    }
}

static void run(Entry *entry, size_t from, size_t to) {
    Filter *filter = ((CeriaEntry *)entry)->filter;
    must_succeed(filter->tm, filter_run(filter, entry->pixels[from], entry->results[to]));
}

/* The warm-up then does the uploads. */
static void keep(Entry *entry) {
    TaskManager *tm = entry->scene->tm;
    for (size_t i = 0; i < entry->count; i++) {
        must_succeed(tm, ce_keep(tm, entry->pixels[i], entry->bytes));
        must_succeed(tm, ce_keep(tm, entry->results[i], entry->bytes));
    }
}

static void unkeep(Entry *entry) {
    TaskManager *tm = entry->scene->tm;
    for (size_t i = 0; i < entry->count; i++) {
        must_succeed(tm, ce_unkeep(tm, entry->pixels[i]));
        must_succeed(tm, ce_unkeep(tm, entry->results[i]));
    }
}

static void run_in_flight(Entry *entry, size_t shift) {
    Filter *filter = ((CeriaEntry *)entry)->filter;
    HTask last_tasks[MOST_RUNS_A_TURN];
    for (size_t started = 0, finished = 0; finished < entry->count; finished++) {
        for (; started < entry->count && started - finished < PICTURES_IN_FLIGHT; started++) {
            uint8_t *result = entry->results[(started + shift) % entry->count];
            must_succeed(filter->tm,
                         filter_start(filter, entry->pixels[started], result, &last_tasks[started]));
        }
        must_succeed(filter->tm, ce_wait(last_tasks[finished]));
    }
}

const GpuFilter ceria_filter = {
    sizeof(CeriaEntry), open_device, prepare_unpruned, destroy, run, run, keep, unkeep, run_in_flight};
const GpuFilter pruned_ceria_filter = {
    sizeof(CeriaEntry), open_device, prepare_pruned, destroy, run, run, keep, unkeep, run_in_flight};
