/* What a task does with its entries, and whether it may be split. */
#include "rig.h"

static const struct range here = {1000, 1100}, there = {2000, 2100};

TEST(accesses_come_in_order_and_know_which_old_bytes_they_need) {
    struct rig rig;
    rig_open(&rig, 0);
    for (int i = 0; i < 500; i++) {
        struct ce_task *task = rig_task(&rig, &portable_task, CE_ANY);
        int64_t inputs = below(6), outputs = below(4), flips = below(2) ? ce_least_(inputs, outputs) : 0;
        struct range ranges[10] = {{0}}, asked = any_range(500, 20);
        bool needs[10] = {false}, declares[LISTS] = {false};
        size_t bytes = 0, count = 0;
        task->details->options.flips = flips > 0;
        for (int64_t j = 0; j < inputs + outputs; j++) {
            int list = j < inputs ? INPUTS : OUTPUTS;
            struct entry_mode *mode =
                rig_declare(&rig, task, list, ranges[j] = any_range(500, 50), (ce_slice){0});
            mode->replaces_all = list == OUTPUTS && below(2);
            needs[j] = list == INPUTS || (!mode->replaces_all && j - inputs >= flips);
            declares[list] |= ranges_overlap(asked, ranges[j]);
            bytes += range_bytes(ranges[j]);
        }
        FOR_EACH_ACCESS (access, task, WHOLE_TASK) {
            EXPECT_EQUAL(access.list * inputs + access.i, count);
            EXPECT_RANGE(access.range, ranges[count]);
            EXPECT_EQUAL(access.needs_old_bytes, needs[count++]);
        }
        EXPECT_EQUAL(count, inputs + outputs);
        EXPECT_EQUAL(task_bytes(task, WHOLE_TASK), bytes);
        EXPECT_EQUAL(task_declares(task, OUTPUTS, asked), declares[OUTPUTS]);
        EXPECT_EQUAL(task_declares(task, INPUTS, asked), declares[INPUTS] || declares[OUTPUTS]);
    }
    rig_close(&rig);
}

TEST(piece_uses_its_rows_and_their_halo_but_all_of_a_reduction) {
    struct rig rig;
    rig_open(&rig, 0);
    struct ce_task *task = rig_task(&rig, &portable_task, CE_ANY);
    task->details->options.geometry = (ce_geometry_){{5, 10, 1}, {1, 1, 1}};
    rig_declare(&rig, task, INPUTS, here, ce_with_halo(ce_tiles(2, 1, 10), 0, 1));
    rig_declare(&rig, task, OUTPUTS, there, ce_rows(10));
    rig_declare(&rig, task, OUTPUTS, (struct range){10, 20}, ce_rows(1))->reduction = CE_SUM;
    struct piece piece = {3, 5};
    const struct range expected[] = {{1020, 1060}, {2030, 2050}, {10, 20}};
    FOR_EACH_ACCESS (access, task, piece)
        EXPECT_RANGE(access.range, expected[access.list + (int)access.i]);
    struct call_entry entries[3];
    struct task_call call = task_describe(task, piece, entries);
    EXPECT_BYTES(call.from, ((int64_t[]){0, 3, 0}), sizeof call.from);
    EXPECT_BYTES(call.until, ((int64_t[]){5, 5, 1}), sizeof call.until);
    EXPECT(entries[1].size == range_bytes(there) && entries[2].mode.reduction == CE_SUM);
    rig_close(&rig);
}

static bool pieces_are_apart(struct ce_task *task) {
    struct piece all = task_all_groups(task);
    for (int64_t cut = 1; cut < all.end; cut++)
        if (ranges_overlap(task_access(task, OUTPUTS, 0, (struct piece){0, cut}).range,
                           task_access(task, OUTPUTS, 0, (struct piece){cut, all.end}).range))
            return false;
    return true;
}

TEST(launch_splits_only_if_its_pieces_write_ranges_that_are_apart) {
    struct rig rig;
    rig_open(&rig, 0);
    int splits = 0;
    for (int i = 0; i < 5000; i++) {
        struct ce_task *task = rig_task(&rig, &portable_task, CE_ANY);
        task->details->options.geometry = (ce_geometry_){{1 + below(4), 1 + below(4), 1}, {1, 1, 1}};
        ce_slice slice = {.stride_x = below(9) - 2, .stride_y = 4 * (below(9) - 2), .bytes = 1 + below(5)};
        slice.offset = 30 + below(8);
        if (below(2))
            slice.rows = 1 + below(3), slice.pitch = 4 * (1 + below(3));
        rig_declare(&rig, task, OUTPUTS, (struct range){1000, 1200}, slice);
        set_context("case %d", i);
        EXPECT_EQUAL(task_splits_on_cpus(task), task_splits_on_devices(task));
        if (task_splits_on_devices(task) && ++splits && !EXPECT(pieces_are_apart(task)))
            break;
    }
    EXPECT(splits > 500);
    rig_close(&rig);
}

TEST(reductions_flips_and_unsliced_outputs_limit_splitting) {
    struct rig rig;
    rig_open(&rig, 0);
    struct ce_task *reducing = rig_launch(&rig, 100), *flipping = rig_launch(&rig, 100),
                   *interleaved = rig_launch(&rig, 100), *unsliced = rig_launch(&rig, 100);
    EXPECT(task_splits_on_cpus(reducing) && task_splits_on_devices(reducing));
    rig_declare(&rig, reducing, OUTPUTS, there, (ce_slice){0})->reduction = CE_SUM;
    reducing->details->options.reduces = true;
    EXPECT(task_splits_on_cpus(reducing) && !task_splits_on_devices(reducing));
    flipping->details->options.flips = true;
    rig_declare(&rig, interleaved, INPUTS, (struct range){1, 101}, ce_elements(1));
    rig_declare(&rig, unsliced, OUTPUTS, there, (ce_slice){0});
    EXPECT(task_splits_on_cpus(interleaved)); /* it is for the checks to refuse bytes that entries share */
    struct ce_task *whole[] = {flipping, unsliced, rig_launch(&rig, 1)};
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        EXPECT(!task_splits_on_cpus(whole[i]) && !task_splits_on_devices(whole[i]));
    rig_close(&rig);
}
