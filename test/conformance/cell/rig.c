#include "rig.h"

static uint8_t *aligned_memory(size_t bytes) {
    uint8_t *memory = test_memory(bytes + LINE);
    return memory + -(uintptr_t)memory % LINE;
}

Rig new_rig(void) {
    Rig rig = {aligned_memory(RIG_BYTES), aligned_memory(RIG_BYTES), test_memory(NOTES * sizeof(int64_t))};
    /* The period is prime, so a transfer that is off by a power of two shows. */
    for (size_t i = 0; i < RIG_BYTES; i++)
        rig.in[i] = (uint8_t)(1 + i % 251);
    return rig;
}

HTask rig_task(TaskManager *tm, const ce_definition *definition, Rig rig) {
    HTask t = task_writing(tm, definition, rig.out, RIG_BYTES);
    ce_set_output(t, 1, rig.notes, NOTES * sizeof *rig.notes);
    ce_set_input(t, 0, rig.in, RIG_BYTES);
    ce_remote_input(t, 0);
    ce_remote_output(t, 0);
    return t;
}

Rig run_rig(TaskManager *tm, const ce_definition *definition, int64_t param) {
    Rig rig = new_rig();
    HTask t = rig_task(tm, definition, rig);
    ce_set_param(t, 0, param);
    EXPECT_OK(ce_wait(spawned(t)));
    return rig;
}

void expect_notes(Site site, Rig rig, const int64_t *expected, size_t count) {
    for (size_t i = 0; i < count; i++) {
        set_context("note %zu", i);
        expect_equal(site, rig.notes[i], expected[i]);
    }
    clear_context();
}

ce_addr in_at(const SchedTask *s, int64_t offset) {
    return ce_addr_add(ce_get_input_addr(s, 0), offset);
}

ce_addr out_at(const SchedTask *s, int64_t offset) {
    return ce_addr_add(ce_get_output_addr(s, 0), offset);
}

int own_number(const SchedTask *s) {
    return (s->worker - CE_SPE(0)) / (CE_SPE(1) - CE_SPE(0));
}

int64_t *notes_of(const SchedTask *s, void *wbuf) {
    return ce_get_output(s, wbuf, 1);
}

void get_now(const SchedTask *s, void *local, ce_addr remote, size_t bytes) {
    ce_dma_get(s, local, remote, bytes, 0);
    ce_dma_wait_all(s, CE_TAG(0));
}

void put_now(const SchedTask *s, const void *local, ce_addr remote, size_t bytes) {
    ce_dma_put(s, local, remote, bytes, 0);
    ce_dma_wait_all(s, CE_TAG(0));
}

bool is_wrong(const SchedTask *s) {
    return ce_get_param(s, 0);
}

static Rig spawn_twin(TaskManager *tm, const ce_definition *definition, int64_t variant, bool wrong) {
    Rig rig = new_rig();
    HTask t = on_last_spe(tm, rig_task(tm, definition, rig));
    ce_set_param(t, 0, wrong);
    ce_set_param(t, 1, variant);
    ce_spawn(t);
    return rig;
}

void check_twin_variant(TaskManager *tm, const ce_definition *definition, int64_t variant, ce_status status,
                        const char *rule) {
    set_context("%s, variant %d, wrong", definition->name, (int)variant);
    spawn_twin(tm, definition, variant, true);
    expect_finding(tm, status, definition, rule);
    expect_line_at_fault(tm);

    set_context("%s, variant %d, corrected", definition->name, (int)variant);
    Rig rig = spawn_twin(tm, definition, variant, false);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(rig.out, rig.in, LINE);
    clear_context();
}

void check_twins(TaskManager *tm, const ce_definition *definition, const char *rule) {
    check_twin_variant(tm, definition, 0, CE_ERR_TASK, rule);
}

int copy_first_line(const SchedTask *s) {
    void *local = ce_ls_alloc(s, LINE);
    get_now(s, local, in_at(s, 0), LINE);
    put_now(s, local, out_at(s, 0), LINE);
    return 0;
}
