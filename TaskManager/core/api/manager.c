/* What a manager tells about itself. */
#include "core/api/manager.h"

#include <inttypes.h>
#include <stdio.h>

ce_info ce_get_info(const TaskManager *tm) {
    if (!tm)
        return (ce_info){.backend = "", .device = ""};
    const struct machine *machine = &tm->machine;
    const struct executor *strictest = placer_strictest(&tm->placer, UINT16_MAX);
    return (ce_info){
        .backend = tm->settings.backend_name,
        .device = machine->device_name ? machine->device_name : "CPU",
        .device_is_cpu = machine->device_is_cpu,
        .spes = machine->spes,
        .gpus = machine->gpus,
        .ranks = tm->placer.ranks,
        .simd_bits = 128 << tm->crew.simd_level,
        .cpus = tm->settings.usable_cpus,
        .cpu_quota = tm->settings.cpu_quota,
        .window = tm->graph.window,
        .max_group_items = strictest->max_group_items,
        .max_local_bytes = strictest->max_local_bytes,
        .store_bytes = machine->store_bytes,
    };
}

struct totals manager_totals(TaskManager *tm) {
    const struct crew *crew = &tm->crew;
    struct repeats repeats = directory_repeats(&tm->directory);
    struct totals totals = {
        .stats = {.ppe_tasks = crew_tasks_run(crew, SEAT_PPE, SEAT_FIRST_SPE),
                  .spe_tasks = crew_tasks_run(crew, SEAT_FIRST_SPE, crew_first_helper(crew)),
                  .split_tasks = tm->placer.split_tasks,
                  .repeated_bytes = repeats.unchanged_bytes,
                  .round_trip_bytes = repeats.round_trip_bytes}};
    for (struct attachment *attachment = tm->machine.attachments; attachment; attachment = attachment->next)
        if (attachment->add_totals)
            attachment->add_totals(attachment, &totals);
    return totals;
}

ce_stats ce_get_stats(TaskManager *tm) {
    return tm && manager_check_process(tm) == CE_OK ? manager_totals(tm).stats : (ce_stats){0};
}

bool manager_advise(TaskManager *tm, char sentence[ADVICE_BYTES]) {
    ce_stats stats = manager_totals(tm).stats;
    struct repeats repeats = directory_repeats(&tm->directory);
    return repeats_advise(&repeats, stats.upload_bytes + stats.scattered_bytes, sentence);
}

void manager_print_stats(TaskManager *tm) {
    ce_info info = ce_get_info(tm);
    ce_stats stats = ce_get_stats(tm);
    fprintf(stderr, "ceria: backend %s, device %s, %d SPEs\n", info.backend, info.device, info.spes);
    fprintf(stderr, "ceria: tasks: %" PRIu64 " on the PPE, %" PRIu64 " on SPEs, %" PRIu64 " on GPUs\n",
            stats.ppe_tasks, stats.spe_tasks, stats.gpu_tasks);
    if (info.spes > 0) {
        fputs("ceria: tasks by SPE:", stderr);
        for (int seat = SEAT_FIRST_SPE; seat < crew_first_helper(&tm->crew); seat++)
            fprintf(stderr, " %" PRIu64, crew_tasks_run(&tm->crew, seat, seat + 1));
        fputc('\n', stderr);
    }
    fprintf(stderr,
            "ceria: moved: %" PRIu64 " bytes in %" PRIu64 " uploads, %" PRIu64 " bytes in %" PRIu64
            " downloads\n",
            stats.upload_bytes, stats.uploads, stats.download_bytes, stats.downloads);
    for (struct attachment *attachment = tm->machine.attachments; attachment; attachment = attachment->next)
        if (attachment->print_stats)
            attachment->print_stats(attachment, &stats);
    char advice[ADVICE_BYTES];
    if (manager_advise(tm, advice))
        fprintf(stderr, "ceria: %s\n", advice);
}
