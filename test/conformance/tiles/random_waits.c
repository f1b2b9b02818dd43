/* Seeded random waits among pending tiles and boxes. After each, the host reads every byte that no uncovered
 * task writes, and changes every byte that none declares. */
#include "conformance/tasks/boxes.h"
#include "entry.h"

#include <inttypes.h>
#include <string.h>

CE_EXTERN_TASK(mix_boxes);

enum { STEPS = 150 };

typedef struct Spawned {
    HTask task;
    ByteSet read, written;
    bool is_covered;
} Spawned;

typedef struct Waits {
    TaskManager *tm;
    uint64_t random;
    uint8_t arena[GRID_BYTES], model[GRID_BYTES];
    uint32_t receipts[STEPS];
    Spawned steps[STEPS];
} Waits;

static void add_step(Waits *waits, size_t number) {
    static const size_t one_group[3] = {1, 1, 1}, origin[3] = {0};
    Spawned *step = &waits->steps[number];
    Entry input = draw_entry(&waits->random, one_group, false),
          output = draw_entry(&waits->random, one_group, true);
    step->read = entry_bytes(&input, one_group);
    step->written = entry_bytes(&output, one_group);
    if (byte_sets_meet(&step->read, &step->written))
        input = (Entry){.kind = EMPTY}, step->read = (ByteSet){{0}};
    ListElement inputs[] = {entry_element(&input, waits->arena), {0}};
    ListElement outputs[] = {{&waits->receipts[number], .size = WORD}, entry_element(&output, waits->arena)};
    outputs[1].overwrite = draw(&waits->random, 3) == 0;
    step->task = ce_create_task(waits->tm, CE_TASK(mix_boxes));
    ce_set_inputs(step->task, &(ListData){2, inputs});
    ce_set_outputs(step->task, &(ListData){2, outputs});
    ce_set_param(step->task, BOXES_CHANGE, outputs[1].overwrite ? BOX_OVERWRITE : BOX_UPDATE);
    EXPECT_OK(ce_spawn(placed(step->task, place_by_choice(waits->tm, draw(&waits->random, 1000)))));

    ce_shape shape;
    size_t start = entry_view(&input, origin, &shape);
    uint32_t digest = digest_box(0, waits->model + start, shape);
    start = entry_view(&output, origin, &shape);
    scramble_box(waits->model + start, shape, digest, outputs[1].overwrite);
}

static void cover(Waits *waits, size_t number) {
    Spawned *step = &waits->steps[number];
    step->is_covered = true;
    for (size_t i = number; i-- > 0;) {
        const Spawned *earlier = &waits->steps[i];
        if (!earlier->is_covered && (byte_sets_meet(&earlier->written, &step->read) ||
                                     byte_sets_meet(&earlier->written, &step->written) ||
                                     byte_sets_meet(&earlier->read, &step->written)))
            cover(waits, i);
    }
}

static bool use_free_bytes(Waits *waits, size_t spawned_count) {
    for (size_t word = 0; word < GRID_BYTES / 64; word++) {
        uint64_t read = 0, written = 0;
        for (const Spawned *step = waits->steps; step < waits->steps + spawned_count; step++) {
            read |= step->is_covered ? 0 : step->read.bits[word];
            written |= step->is_covered ? 0 : step->written.bits[word];
        }
        for (size_t at = 64 * word; at < 64 * word + 64; at++) {
            if (!(written >> at % 64 & 1) && waits->arena[at] != waits->model[at])
                return EXPECT_EQUAL(waits->arena[at], waits->model[at]);
            if (!((read | written) >> at % 64 & 1))
                waits->arena[at] = ++waits->model[at];
        }
    }
    return true;
}

TEST(random_waits_among_tiles_return_exactly_the_free_bytes) {
    Waits *waits = test_memory(sizeof *waits);
    waits->tm = tm;
    waits->random = first_seed;
    set_context("--seed %" PRIu64, first_seed);
    bool is_right = true;
    for (size_t number = 0; number < STEPS && is_right; number++) {
        add_step(waits, number);
        size_t awaited = number - draw(&waits->random, number < 8 ? number + 1 : 8);
        if (draw(&waits->random, 2)) {
            cover(waits, awaited);
            is_right = EXPECT_OK(ce_wait(waits->steps[awaited].task)) && use_free_bytes(waits, number + 1);
        }
    }
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(waits->arena, waits->model, GRID_BYTES);
}
