/* Brings results to the host while a wait for all tasks lasts. One thread would otherwise fetch them at its
 * end, with every worker idle. */
#include "core/directory.h"
#include "core/ranks_state.h"
#include "core/regions.h"

/* Less arrives within about one round trip. */
enum { MIN_EARLY_BYTES = 64 << 10, MOST_EARLY_OUTPUTS = 32 };

static void copy_home(struct ranks *ranks, struct range range) {
    directory_copy_home(ranks->tm->directory, range);
    ranks->early_mark = ranks->cluster->mark(ranks->cluster, NULL, INPUTS);
}

void early_return(struct ranks *ranks, struct ce_task *task) {
    for (uint32_t left = errand_of(task)->final_outputs; left; left &= left - 1)
        copy_home(ranks, task_range(task, OUTPUTS, (uint32_t)__builtin_ctz(left)));
}

static void expect_region(struct ranks *ranks, const struct region *region) {
    struct ce_task *writer = region->writer.slot;
    if (!handle_is_live(region->writer) || task_state(writer) & TASK_ENDED) {
        copy_home(ranks, region->range);
        return;
    }
    for (uint32_t i = 0; i < writer->counts[OUTPUTS] && i < MOST_EARLY_OUTPUTS; i++) {
        struct range output = task_range(writer, OUTPUTS, i);
        if (output.start == region->range.start && output.end == region->range.end)
            errand_of(writer)->final_outputs |= UINT32_C(1) << i;
    }
}

APART void ranks_expect_return(TaskManager *tm) {
    struct regions *regions = tm->root.regions;
    struct range rest = ALL_BYTES;
    for (const struct region *region; regions && (region = range_map_first(&regions->map, rest));) {
        rest.start = region->range.end;
        bool is_returned = region->claims == 0 && !region->is_unreturned; /* so a child may have it now */
        if (is_returned || range_bytes(region->range) < MIN_EARLY_BYTES ||
            buffers_is_kept(&tm->buffers, region->range))
            continue;
        relay_lock(tm->relay);
        expect_region((struct ranks *)tm->relay, region);
        relay_unlock(tm->relay);
    }
}
