#include "core/api/summary.h"

#include "core/api/manager.h"
#include "os/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SUMMARY_VERSION = 1 };

struct summary {
    FILE *file;
    int64_t open_ns;
    _Atomic int64_t first_task_ns; /* 0 until there is one */
    int64_t last_wait_ns;
    uint64_t activity; /* at that wait */
};

ce_status summary_open(TaskManager *tm, const char *path, int64_t began_ns) {
    if (!path)
        return CE_OK;
    struct summary *summary = calloc(1, sizeof *summary);
    if (!summary)
        return error_no_memory();
    summary->open_ns = clock_ns() - began_ns;
    /* A line is shorter than the stream's buffer, so it is one write, and those of two managers never mix. */
    summary->file = fopen(path, "ae");
    if (!summary->file) {
        error_format("cannot write to '%s' (CERIA_SUMMARY): %s", path, strerror(errno));
        free(summary);
        return CE_ERR_USAGE;
    }
    tm->summary = summary;
    return CE_OK;
}

void summary_note_task(TaskManager *tm) {
    atomic_compare_exchange_strong(&tm->summary->first_task_ns, &(int64_t){0}, clock_ns());
}

void summary_note_wait(TaskManager *tm, bool has_blocked) {
    ce_stats stats = manager_totals(tm).stats;
    uint64_t activity = crew_progress(&tm->crew) + stats.downloads + stats.gathered_bytes;
    if (has_blocked || activity != tm->summary->activity)
        tm->summary->last_wait_ns = clock_ns();
    tm->summary->activity = activity;
}

/* A plug-in or a driver may choose any name. */
static void write_name(FILE *file, const char *key, const char *name) {
    fprintf(file, ",\"%s\":\"", key);
    for (; *name; name++)
        putc(*name < ' ' || *name > '~' || *name == '"' || *name == '\\' ? '?' : *name, file);
    putc('"', file);
}

static void write_numbers(TaskManager *tm, const struct summary *summary) {
    ce_stats stats = ce_get_stats(tm);
    int64_t first = summary->first_task_ns, last = summary->last_wait_ns;
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {
        {"spes", (uint64_t)tm->machine.spes},
        {"gpus", (uint64_t)tm->machine.gpus},
        {"ranks", (uint64_t)tm->placer.ranks},
        {"open_ns", (uint64_t)summary->open_ns},
        {"build_ns", (uint64_t)manager_totals(tm).build_ns},
        {"work_ns", first && last > first ? (uint64_t)(last - first) : 0},
        {"ppe_tasks", stats.ppe_tasks},
        {"spe_tasks", stats.spe_tasks},
        {"gpu_tasks", stats.gpu_tasks},
        {"remote_tasks", stats.remote_tasks},
        {"rank_bytes", stats.scattered_bytes + stats.gathered_bytes + stats.direct_bytes},
        {"upload_bytes", stats.upload_bytes},
        {"download_bytes", stats.download_bytes},
        {"repeated_bytes", stats.repeated_bytes},
        {"round_trip_bytes", stats.round_trip_bytes},
        {"dma_get_bytes", stats.dma_get_bytes},
        {"dma_put_bytes", stats.dma_put_bytes},
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        fprintf(summary->file, ",\"%s\":%" PRIu64, numbers[i].key, numbers[i].value);
}

ce_status summary_close(TaskManager *tm) {
    struct summary *summary = tm->summary;
    if (!summary)
        return CE_OK;
    fprintf(summary->file, "{\"version\":%d", SUMMARY_VERSION);
    write_name(summary->file, "backend", tm->settings.backend_name);
    write_name(summary->file, "policy", tm->settings.policy->name);
    write_name(summary->file, "device", ce_get_info(tm).device);
    write_numbers(tm, summary);
    char advice[ADVICE_BYTES];
    if (manager_advise(tm, advice))
        write_name(summary->file, "advice", advice);
    fputs("}\n", summary->file);
    ce_status status = CE_OK;
    if (fclose(summary->file) != 0)
        status = error_set(CE_ERR_USAGE, "cannot write to the file in CERIA_SUMMARY: %s", strerror(errno));
    free(summary);
    return status;
}
