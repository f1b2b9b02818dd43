/* The checker's findings about the entries that the runtime copies in and out. */
#include "careless.h"
#include "findings.h"

CE_EXTERN_TASK(careless_with_engine);

static int careless_plain(SchedTask *s, void *rbuf, void *wbuf) {
    return copy_carelessly(s, rbuf, wbuf);
}
CE_DEFINE_CPU_TASK(careless_plain);

enum { SLICE_WORDS = 25, MANY_SLICES = 5000 };

static uint32_t *spawn_copy(TaskManager *tm, const ce_definition *definition, const uint32_t *in,
                            size_t slices, Slip slip) {
    uint32_t *out = new_words(slices * SLICE_WORDS);
    HTask t = on_last_spe(tm, affine_task_of(tm, definition, in, out, slices * SLICE_WORDS, slip, 0));
    ce_overwrite(t, 0);
    if (slices > 1) {
        ce_slice_input(t, 0, ce_elements(SLICE_WORDS * WORD));
        ce_slice_output(t, 0, ce_elements(SLICE_WORDS * WORD));
    }
    ce_iterate(t, slices, 1, 1);
    return out;
}

static void check_slip_of(TaskManager *tm, const ce_definition *definition, size_t slices, Slip slip,
                          const char *entry, const char *rule) {
    set_context("%s, %zu slices", definition->name, slices);
    uint32_t *in = new_ramp(slices * SLICE_WORDS, 1, 3);
    spawn_copy(tm, definition, in, slices, slip);
    expect_finding(tm, CE_ERR_TASK, definition, rule);
    EXPECT_CONTAINS(ce_error(tm), entry);

    uint32_t *out = spawn_copy(tm, definition, in, slices, NO_SLIP);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(out, slices * SLICE_WORDS, 1, 3);
}

static void check_slip(TaskManager *tm, size_t slices, Slip slip, const char *entry, const char *rule) {
    check_slip_of(tm, CE_TASK(careless_with_engine), slices, slip, entry, rule);
    if (backend_is("cell"))
        check_slip_of(tm, CE_TASK(careless_plain), slices, slip, entry, rule);
}

TEST(checker_finds_a_write_to_an_input) {
    check_slip(tm, 1, WRITES_INPUT, "input 0", "byte 40");
    check_slip(tm, MANY_SLICES, WRITES_INPUT, "input 0", "byte 499940");
}

TEST(checker_finds_a_write_just_outside_a_buffer) {
    check_slip(tm, 1, WRITES_AFTER, "output 0", "past");
    check_slip(tm, MANY_SLICES, WRITES_AFTER, "output 0", "past");
    check_slip(tm, 1, WRITES_BEFORE, "output 0", "before");
}

TEST(checker_finds_an_overwrite_that_was_promised_and_missed) {
    check_slip(tm, 1, SKIPS_BYTES, "output 0", "overwrite");
    check_slip(tm, MANY_SLICES, SKIPS_BYTES, "output 0", "overwrite");
}

TEST(an_output_may_hold_the_value_of_poison) {
    const uint32_t poison = 0xFFF5A5C3;
    uint32_t *out = new_words(WORDS);
    HTask t = fill_task(tm, out, WORDS, poison);
    ce_overwrite(t, 0);
    EXPECT_OK(ce_wait(spawned(t)));
    EXPECT_RAMP(out, WORDS, poison, 0);
}

TEST(with_the_checker_off_a_write_to_an_input_stays_in_the_store) {
    TaskManager *unchecked = open_manager((ce_options){.unchecked = true});
    uint32_t *in = new_ramp(SLICE_WORDS, 1, 3);
    uint32_t *out = spawn_copy(unchecked, CE_TASK(careless_with_engine), in, 1, WRITES_INPUT);
    EXPECT_OK(ce_close(unchecked));
    EXPECT_RAMP(in, SLICE_WORDS, 1, 3);
    EXPECT_RAMP(out, SLICE_WORDS, 1, 3);
}
