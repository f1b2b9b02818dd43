/* What a program sees when the driver lacks a feature, or refuses a command. */
#include "conformance/support.h"
#include "mock/mock.h"

#include <string.h>

CE_EXTERN_TASK(divide_by_three);

static HTask dividing_task(TaskManager *tm, double *number, int where) {
    return placed(task_writing(tm, CE_TASK(divide_by_three), number, sizeof *number), where);
}

static void expect_usable(TaskManager *tm) {
    uint32_t *words = new_ramp(WORDS, 0, 1);
    EXPECT_OK(ce_wait(spawned(placed(add_task(tm, words, WORDS, 1), CE_GPU(0)))));
    EXPECT_RAMP(words, WORDS, 1, 1);
}

TEST(task_that_needs_fp64_is_refused_by_a_device_without_it) {
    if (skip_without_gpu(tm))
        return;
    double number = 9;
    EXPECT_OK(ce_wait(spawned(dividing_task(tm, &number, CE_GPU(0)))));
    EXPECT(number == 3);

    disguise.lacks_fp64 = true;
    TaskManager *plain = open_manager((ce_options){0});
    ce_spawn(dividing_task(plain, &number, CE_GPU(0)));
    EXPECT_ERROR(ce_wait_all(plain), CE_ERR_BACKEND, "divide_by_three", "fp64");
    expect_usable(plain);
    number = 3;
    EXPECT_OK(ce_wait(spawned(dividing_task(plain, &number, backend_is("any") ? CE_ANY : CE_PPE))));
    EXPECT(number == 1);
    EXPECT_OK(ce_close(plain));
    disguise.lacks_fp64 = false;
}

/* Each link has buffers of its own, so that there are several commands of every kind. */
static void check_refusal(TaskManager *tm, const char *command, int call) {
    enum { LINKS = 8 };
    set_context("%s, call %d", command, call);
    expect_usable(tm);
    bool is_download = strcmp(command, "clEnqueueReadBuffer") == 0;
    plan_failure((Plan){.call = call, .only = command});
    uint32_t *words = new_ramp(WORDS, 0, 1);
    for (int i = 0; i < LINKS; i++) {
        uint32_t *next = new_words(WORDS);
        ce_spawn(placed(affine_task(tm, words, next, WORDS, 1, 1), CE_GPU(0)));
        words = next;
    }
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_BACKEND, is_download ? NULL : "affine", "CL_OUT_OF_RESOURCES");
    EXPECT(end_plan());
    if (!is_download)
        EXPECT_RAMP(words, WORDS, 0, 0); /* the last link was skipped */
    expect_usable(tm);
}

static void check_refusals(TaskManager *tm, const char *command) {
    if (skip_without_gpu(tm))
        return;
    for (int call = 1; call <= 4; call++)
        check_refusal(tm, command, call);
}

TEST(refused_launch_fails_its_task) {
    check_refusals(tm, "clEnqueueNDRangeKernel");
}

TEST(refused_upload_fails_its_task) {
    check_refusals(tm, "clEnqueueWriteBuffer");
}

/* The body could fail, though not at this index, so the library has to ask the device. */
TEST(unknown_outcome_fails_the_task) {
    if (skip_without_gpu(tm))
        return;
    plan_failure((Plan){.call = 1, .only = "a short clEnqueueReadBuffer"});
    ce_spawn(placed(failing_task(tm, new_words(WORDS), WORDS, 1), CE_GPU(0)));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_BACKEND, "fail_at", "CL_OUT_OF_RESOURCES");
    EXPECT(end_plan());
    expect_usable(tm);
}

TEST(refused_download_fails_the_wait) {
    check_refusals(tm, "clEnqueueReadBuffer");
}

/* The command may have been an upload, whose bytes a later task would trust. */
TEST(terminated_command_puts_the_device_out_of_use) {
    if (skip_without_gpu(tm))
        return;
    TaskManager *opened = open_manager((ce_options){0});
    uint32_t *words = new_words(WORDS);
    disguise.terminates_commands = true;
    ce_spawn(on_gpu(add_task(opened, words, WORDS, 1)));
    EXPECT_ERROR(ce_wait_all(opened), CE_ERR_BACKEND, "CL_OUT_OF_RESOURCES", NULL);
    disguise.terminates_commands = false;
    ce_spawn(on_gpu(add_task(opened, words, WORDS, 1)));
    EXPECT_ERROR(ce_wait_all(opened), CE_ERR_BACKEND, "out of use", NULL);
    ce_close(opened);
}

/* The large task cannot end until the wait has returned, and it writes a neighbour of the result. */
TEST(wait_for_a_small_result_does_not_last_through_the_tasks_behind_it) {
    enum { LARGE = 8000, ROUNDS = 4 };
    if (skip_without_gpu(tm))
        return;
    static _Alignas(64) uint32_t results[2];
    uint32_t *words = new_words(LARGE);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        int holds = holds_begun;
        HTask gate = counting_task(tm, test_memory(sizeof(atomic_int)));
        HTask small = spawned(after(placed(fill_task(tm, results, 1, round), CE_GPU(0)), gate));
        HTask large = after(placed(add_task(tm, words, LARGE, 1), CE_GPU(0)), small);
        ce_set_output(large, 1, results + 1, WORD);
        ce_spawn(large);
        disguise.held_launch = round > 0 ? 2 : 0; /* the first wait shows that the program does this */
        ce_spawn(gate);
        bool is_held = round > 0 && EXPECT_OK(ce_wait(gate)) && EXPECT(await_count(&holds_begun, holds + 1));
        EXPECT_OK(ce_wait(small));
        EXPECT_EQUAL(results[0], round);
        if (is_held)
            end_hold();
        EXPECT_OK(ce_wait_all(tm));
    }
    EXPECT_RAMP(words, LARGE, ROUNDS, 0);
}

TEST(device_before_opencl_1_2_is_refused) {
    if (skip_without_gpu(tm))
        return;
    TaskManager *opened = NULL;
    disguise.version = "OpenCL 1.1 Mesa";
    EXPECT_ERROR(ce_open(&opened, &(ce_options){.backend = "gpu"}), CE_ERR_BACKEND, "1.1 Mesa", "needs 1.2");
    disguise.version = NULL;
}
