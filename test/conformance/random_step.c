#include "random_step.h"
#include "tasks/mix.h"

CE_EXTERN_TASK(mix);
CE_EXTERN_TASK(accumulate);

size_t draw(uint64_t *random, size_t limit) {
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*random >> 33) % limit;
}

/* Half are whole blocks, so that equal and adjacent ranges are as common as partial overlaps. */
Range draw_range(uint64_t *random) {
    enum { BLOCK = 64, LONGEST = 2 * BLOCK };
    if (draw(random, 2))
        return (Range){draw(random, ARENA_BYTES / BLOCK) * BLOCK, BLOCK};
    size_t size = 1 + draw(random, LONGEST);
    return (Range){draw(random, ARENA_BYTES - size + 1), size};
}

bool overlap(Range a, Range b) {
    return a.size && b.size && a.start < b.start + b.size && b.start < a.start + a.size;
}

/* Often empty, which varies the lists without calling for another kernel. */
static Range draw_range_beside_outputs(uint64_t *random, const Step *step) {
    Range range = draw_range(random);
    if (draw(random, 4) == 0 || overlap(range, step->outputs[0]) || overlap(range, step->outputs[1]))
        range.size = 0;
    return range;
}

Step draw_step(uint64_t *random, uint8_t *arena) {
    Step step = {.arena = arena, .outputs = {draw_range(random)}};
    step.salt = (uint32_t)draw(random, INT32_MAX);
    step.runner = draw(random, 2) ? RUN_ANYWHERE : (Runner)draw(random, RUN_AS_CHILD + 1);
    step.place = draw(random, INT32_MAX);
    step.in_place = draw(random, 4) == 0;
    step.overwrite = !step.in_place && draw(random, 3) == 0;
    step.has_post = draw(random, 8) == 0;
    if (draw(random, 4) == 0)
        step.slice_bytes = 1 + draw(random, 16);
    else
        step.outputs[1] = draw_range_beside_outputs(random, &step);
    step.inputs[0] = step.in_place ? step.outputs[0] : draw_range_beside_outputs(random, &step);
    step.inputs[1] = draw_range_beside_outputs(random, &step);
    return step;
}

Step draw_sharing_step(uint64_t *random, uint8_t *arena) {
    enum { BLOCK = 64, SPOTS = 4 };
    static const Update usual[SPOTS] = {COMMUTES, COMMUTES, SUMS, MAXIMISES};
    Step step = draw_step(random, arena);
    if (draw(random, 5) == 0)
        return step;
    size_t spot = draw(random, SPOTS);
    step.update = usual[draw(random, 10) ? spot : draw(random, SPOTS)];
    step.outputs[0] = (Range){spot * BLOCK, draw(random, 10) ? BLOCK : 2 * BLOCK};
    step.outputs[1].size = step.slice_bytes = 0;
    step.commutes_twice =
        step.update == COMMUTES && spot == 0 && step.outputs[0].size == BLOCK && draw(random, 2);
    step.outputs[1] = step.commutes_twice ? (Range){BLOCK, BLOCK} : draw_range_beside_outputs(random, &step);
    for (size_t i = 0; i < ENTRIES; i++)
        step.inputs[i] = draw_range_beside_outputs(random, &step);
    step.in_place = step.overwrite = false;
    if (step.update != COMMUTES && step.runner == RUN_AS_CHILD) /* it would not know the private copy */
        step.runner = RUN_ANYWHERE;
    return step;
}

bool commutes_on(const Step *step, Range range) {
    size_t count = step->commutes_twice ? 2 : step->update == COMMUTES;
    for (size_t i = 0; i < count; i++)
        if (step->outputs[i].start == range.start && step->outputs[i].size == range.size)
            return true;
    return false;
}

int place_by_choice(TaskManager *tm, size_t choice) {
    const int loose[] = {CE_ANY, CE_SPE_ANY, CE_GPU_ANY};
    ce_info info = ce_get_info(tm);
    size_t exact = (size_t)info.gpus + (size_t)(info.ranks > 1 ? info.ranks : 0);
    size_t pick = choice % (COUNT_OF(loose) + exact);
    if (pick < COUNT_OF(loose))
        return exact > 0 ? loose[pick] : CE_ANY;
    int number = (int)(pick - COUNT_OF(loose));
    return number < info.gpus ? CE_GPU(number) : CE_RANK(number - info.gpus);
}

static size_t index_count(const Step *step) {
    return step->slice_bytes ? (step->outputs[0].size + step->slice_bytes - 1) / step->slice_bytes : 1;
}

static void declare_entries(HTask t, const Step *step) {
    for (size_t i = 0; i < ENTRIES; i++) {
        ce_set_input(t, i, step->arena + step->inputs[i].start, step->inputs[i].size);
        ce_set_output(t, i, step->arena + step->outputs[i].start, step->outputs[i].size);
    }
    if (step->overwrite)
        ce_overwrite(t, 0);
    for (size_t i = 0; i < ENTRIES; i++)
        if (commutes_on(step, step->outputs[i]))
            ce_commute(t, i);
    if (step->update == SUMS || step->update == MAXIMISES)
        ce_reduce(t, 0, step->update == SUMS ? CE_SUM : CE_MAX, CE_UINT32);
}

static HTask mixing_task(TaskManager *tm, const ce_definition *definition, const Step *step) {
    HTask t = ce_create_task(tm, definition);
    declare_entries(t, step);
    ce_set_param(t, 0, step->salt);
    ce_set_param(t, 1, step->update == SCRAMBLES ? step->overwrite : step->update == MAXIMISES);
    ce_set_param(t, 2, step->commutes_twice);
    if (step->slice_bytes)
        ce_slice_output(t, 0, ce_elements(step->slice_bytes));
    if (step->slice_bytes && step->in_place)
        ce_slice_input(t, 0, ce_elements(step->slice_bytes));
    return t;
}

static HTask portable_task(TaskManager *tm, const Step *step) {
    return placed(mixing_task(tm, step->update == SCRAMBLES ? CE_TASK(mix) : CE_TASK(accumulate), step),
                  step->runner == RUN_ON_PPE ? CE_PPE : place_by_choice(tm, step->place));
}

static int mix_on_host(SchedTask *s, void *rbuf, void *wbuf) {
    return mix_entries(s, rbuf, wbuf);
}
CE_DEFINE_HOST_TASK(mix_on_host);

static int accumulate_on_host(SchedTask *s, void *rbuf, void *wbuf) {
    return accumulate_entries(s, rbuf, wbuf);
}
CE_DEFINE_HOST_TASK(accumulate_on_host);

static int mix_in_child(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf, (void)wbuf;
    const Step *step = pointer_param(s);
    return (int)ce_iterate(portable_task(ce_manager(s), step), index_count(step), 1, 1);
}
CE_DEFINE_HOST_TASK(mix_in_child);

static HTask task_of_step(TaskManager *tm, Step *step) {
    if (step->runner == RUN_AS_CHILD) {
        HTask parent = task_with_pointer(tm, CE_TASK(mix_in_child), step);
        declare_entries(parent, step);
        return parent;
    }
    if (step->runner != RUN_AS_HOST_TASK)
        return portable_task(tm, step);
    return mixing_task(tm, step->update == SCRAMBLES ? CE_TASK(mix_on_host) : CE_TASK(accumulate_on_host),
                       step);
}

uint32_t digest_outputs(const Step *step, const uint8_t *arena) {
    uint32_t digest = step->salt;
    for (size_t i = 0; i < ENTRIES; i++)
        if (!commutes_on(step, step->outputs[i])) /* those depend on the order */
            digest = digest_bytes(digest, arena + step->outputs[i].start, (int64_t)step->outputs[i].size);
    return digest;
}

static void look_at_outputs(void *argument) {
    Step *step = argument;
    step->post_saw = digest_outputs(step, step->arena);
}

HTask spawn_step(TaskManager *tm, Step *step, const HTask *predecessor) {
    HTask t = task_of_step(tm, step);
    if (predecessor)
        ce_wait_for(t, *predecessor);
    if (step->has_post)
        ce_set_post(t, look_at_outputs, step);
    ce_iterate(t, step->runner == RUN_AS_CHILD ? 1 : index_count(step), 1, 1);
    return t;
}

static Range part_of_first_output(const Step *step, size_t x) {
    if (!step->slice_bytes)
        return step->outputs[0];
    size_t before = x * step->slice_bytes, left = step->outputs[0].size - before;
    return (Range){step->outputs[0].start + before, left < step->slice_bytes ? left : step->slice_bytes};
}

void run_step_serially(const Step *step, uint8_t *arena) {
    for (size_t x = 0; x < index_count(step); x++) {
        Range out = part_of_first_output(step, x), in = step->in_place ? out : step->inputs[0];
        uint32_t digest = digest_bytes(step->salt + (uint32_t)x, arena + in.start, (int64_t)in.size);
        digest = digest_bytes(digest, arena + step->inputs[1].start, (int64_t)step->inputs[1].size);
        if (step->update == SCRAMBLES)
            scramble_bytes(arena + out.start, (int64_t)out.size, digest, step->overwrite);
        else
            accumulate_words((void *)(arena + out.start), (int64_t)out.size, digest,
                             step->update == MAXIMISES);
        update_second_output(arena + step->outputs[1].start, (int64_t)step->outputs[1].size, digest,
                             step->commutes_twice);
    }
}
