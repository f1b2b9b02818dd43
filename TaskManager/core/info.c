/* What a manager tells about itself. */
#include "core/choose.h"
#include "core/cluster.h"
#include "core/directory.h"
#include "core/manager.h"
#include "core/ranks.h"
#include "core/refusals.h"
#include "core/stores.h"

#include <inttypes.h>
#include <stdio.h>

static const struct device *device_at(const TaskManager *tm, int seat) {
    if (seat == UNCHOSEN_SEAT) /* the first device's limits are the ones that ce_get_info gives */
        seat = first_device_seat(tm);
    return seat >= first_device_seat(tm) && seat < tm->seats ? tm->seated[seat]->device : NULL;
}

size_t manager_max_group_items(const TaskManager *tm, int seat) {
    return device_at(tm, seat) ? device_at(tm, seat)->max_group_items : CPU_MAX_GROUP_ITEMS;
}

size_t manager_max_local_bytes(const TaskManager *tm, int seat) {
    if (tm->machine.runs_in_stores)
        return tm->store_bytes - STORE_RESERVE_BYTES;
    return device_at(tm, seat) ? device_at(tm, seat)->max_local_bytes : CPU_MAX_LOCAL_BYTES;
}

int manager_ranks(const TaskManager *tm) {
    return tm->machine.cluster ? tm->machine.cluster->size : 1;
}

ce_info ce_get_info(const TaskManager *tm) {
    if (!tm)
        return (ce_info){.backend = "", .device = ""};
    int seat = first_device_seat(tm);
    return (ce_info){
        .backend = tm->backend_name,
        .device = device_at(tm, seat) ? device_at(tm, seat)->name : "CPU",
        .device_is_cpu = device_at(tm, seat) && device_at(tm, seat)->is_cpu,
        .spes = tm->machine.spes,
        .gpus = tm->machine.gpus,
        .ranks = manager_ranks(tm),
        .simd_bits = 128 << tm->simd_level,
        .cpus = tm->usable_cpus,
        .cpu_quota = tm->cpu_quota,
        .window = tm->window,
        .max_group_items = manager_max_group_items(tm, seat),
        .max_local_bytes = manager_max_local_bytes(tm, seat),
        .store_bytes = tm->machine.runs_in_stores ? tm->store_bytes : 0,
    };
}

static uint64_t tasks_run(const TaskManager *tm, int first_seat, int end_seat) {
    uint64_t count = 0;
    for (int seat = first_seat; seat < end_seat; seat++)
        count += atomic_load_explicit(&tm->seated[seat]->tasks_run, memory_order_relaxed);
    return count;
}

uint64_t manager_progress(const TaskManager *tm) {
    return tasks_run(tm, SEAT_PPE, tm->seats) + ranks_tasks_run(tm, 0);
}

ce_stats ce_get_stats(TaskManager *tm) {
    ce_stats stats = {0};
    if (!tm || forks_check_manager(tm) != CE_OK)
        return stats;
    if (tm->directory)
        directory_read_stats(tm->directory, &stats);
    stores_read_stats(tm->stores, &stats);
    stats.split_tasks = tm->split_tasks;
    stats.ppe_tasks = tasks_run(tm, SEAT_PPE, SEAT_FIRST_SPE);
    stats.remote_tasks = ranks_tasks_run(tm, 0);
    stats.spe_tasks = tasks_run(tm, SEAT_FIRST_SPE, first_device_seat(tm));
    stats.gpu_tasks = tasks_run(tm, first_device_seat(tm), tm->seats);
    return stats;
}

static void print_ranks(const TaskManager *tm, const ce_stats *stats) {
    for (int rank = 1; rank < manager_ranks(tm); rank++) {
        struct rank about = tm->machine.cluster->ranks[rank];
        fprintf(stderr, "ceria: rank %d, %d SPEs%s: %" PRIu64 " tasks\n", rank, about.workers,
                about.has_gpu ? " and a GPU" : "", ranks_tasks_run(tm, rank));
    }
    fprintf(stderr, "ceria: split among ranks: %" PRIu64 " tasks\n", stats->split_tasks);
    fprintf(stderr,
            "ceria: moved: %" PRIu64 " bytes from rank 0, %" PRIu64 " to it, %" PRIu64
            " between the others\n",
            stats->scattered_bytes, stats->gathered_bytes, stats->direct_bytes);
}

void manager_print_stats(TaskManager *tm) {
    ce_info info = ce_get_info(tm);
    ce_stats stats = ce_get_stats(tm);
    fprintf(stderr, "ceria: backend %s, device %s, %d SPEs\n", info.backend, info.device, info.spes);
    fprintf(stderr, "ceria: tasks: %" PRIu64 " on the PPE, %" PRIu64 " on SPEs, %" PRIu64 " on GPUs\n",
            stats.ppe_tasks, stats.spe_tasks, stats.gpu_tasks);
    for (int gpu = 0; info.gpus > 1 && gpu < info.gpus; gpu++)
        fprintf(stderr, "ceria: GPU %d, %s: %" PRIu64 " tasks\n", gpu, tm->machine.devices[gpu]->name,
                tasks_run(tm, first_device_seat(tm) + gpu, first_device_seat(tm) + gpu + 1));
    if (stats.split_tasks > 0 && info.gpus > 0)
        fprintf(stderr, "ceria: split between SPEs and a GPU: %" PRIu64 " tasks\n", stats.split_tasks);
    if (tm->chooser)
        refusals_print(chooser_refusals(tm->chooser));
    if (info.spes > 0) {
        fputs("ceria: tasks by SPE:", stderr);
        for (int seat = SEAT_FIRST_SPE; seat < first_device_seat(tm); seat++)
            fprintf(stderr, " %" PRIu64, tasks_run(tm, seat, seat + 1));
        fputc('\n', stderr);
    }
    fprintf(stderr,
            "ceria: moved: %" PRIu64 " bytes in %" PRIu64 " uploads, %" PRIu64 " bytes in %" PRIu64
            " downloads\n",
            stats.upload_bytes, stats.uploads, stats.download_bytes, stats.downloads);
    if (info.ranks > 1)
        print_ranks(tm, &stats);
    if (stats.dma_gets + stats.dma_puts > 0)
        fprintf(stderr,
                "ceria: DMA: %" PRIu64 " bytes in %" PRIu64 " gets, %" PRIu64 " bytes in %" PRIu64 " puts\n",
                stats.dma_get_bytes, stats.dma_gets, stats.dma_put_bytes, stats.dma_puts);
}
