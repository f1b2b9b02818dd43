/* Bodies that ask a CPU for what the host has not declared. */
#include "support.h"

CE_EXTERN_TASK(ask_for_entries);

static void check_asking(TaskManager *tm, size_t indices, int input, int output, int64_t from,
                         const char *word) {
    HTask t = affine_task_of(tm, CE_TASK(ask_for_entries), new_words(WORDS), new_words(WORDS), WORDS, 0, 0);
    ce_set_param(t, 0, input);
    ce_set_param(t, 1, output);
    ce_set_param(t, 2, from);
    set_context("input %d and output %d, from index %d of %zu", input, output, (int)from, indices);
    if (indices == 1)
        ce_spawn(t);
    else
        ce_iterate(t, indices, 1, 1);
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_USAGE, "ask_for_entries", word);
}

TEST(undeclared_entry_fails_the_task_whichever_index_asks) {
    check_asking(tm, 1, 1, 0, 0, "input 1");
    check_asking(tm, 1, 0, 1, 0, "output 1");
    check_asking(tm, 1, -1, 0, 0, "input -1");
    check_asking(tm, WORDS, 0, 70000, 0, "output 70000");
    check_asking(tm, WORDS, 3, 0, WORDS - 1, "input 3");
}

static int use_what_is_missing(SchedTask *s, void *rbuf, void *wbuf) {
    if (ce_get_param(s, 0) == 0)
        return (int)ce_get_output_size(s, 0);
    return *(volatile char *)ce_get_local(s) = 0;
}
CE_DEFINE_CPU_TASK(use_what_is_missing);

TEST(size_of_an_undeclared_entry_and_undeclared_local_memory_fail_the_task) {
    for (int64_t local = 0; local <= 1; local++) {
        for (size_t indices = 1; indices <= 2; indices++) {
            HTask t = ce_create_task(tm, CE_TASK(use_what_is_missing));
            ce_set_param(t, 0, local);
            ce_iterate(t, indices, 1, 1);
            EXPECT_ERROR(ce_wait(t), CE_ERR_USAGE, "use_what_is_missing",
                         local ? "ce_set_local" : "output 0");
        }
    }
}

static int abandon_child(SchedTask *s, void *rbuf, void *wbuf) {
    ce_spawn(counting_task(ce_manager(s), pointer_param(s)));
    return *(const int *)ce_get_input(s, rbuf, 0);
}
CE_DEFINE_HOST_TASK(abandon_child);

TEST(host_task_that_asks_for_an_undeclared_entry_still_waits_for_its_children) {
    atomic_int runs = 0;
    ce_spawn(task_with_pointer(tm, CE_TASK(abandon_child), &runs));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_USAGE, "abandon_child", "input 0");
    EXPECT_EQUAL(runs, 1);
}
