/* ce_set_label in errors. test/trace/graph.c has it in traces. */
#include "support.h"

#include <stdio.h>
#include <string.h>

static HTask labelled(HTask t, const char *text) {
    EXPECT_OK(ce_set_label(t, text));
    return t;
}

TEST(label_names_a_task_that_fails_and_one_that_is_skipped) {
    uint32_t *word = new_words(1);
    char text[] = "tile 3,5 %s";
    HTask failing = labelled(failing_task(tm, word, 1, 0), text);
    text[0] = '\0';
    ce_spawn(failing);
    HTask skipped = spawned(labelled(add_task(tm, word, 1, 1), "next"));
    EXPECT_ERROR(ce_wait(skipped), CE_ERR_TASK, "task 'next' was skipped", "task 'tile 3,5 %s' failed");
    EXPECT_OK(ce_wait_all(tm));
    /* Its record is used again, with other labels. */
    for (int i = 0; i < 1000; i++)
        ce_spawn(labelled(add_task(tm, word, 1, 1), "another"));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_ERROR(ce_wait(skipped), CE_ERR_TASK, "task 'next' was skipped", "tile 3,5");
    ce_spawn(failing_task(tm, word, 1, 0));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "task 'fail_at' failed", NULL);
}

TEST(label_names_a_refused_task_and_those_in_a_cycle) {
    HTask refused = labelled(add_task(tm, new_words(1), 1, 1), "misplaced");
    ce_set_cpu(refused, CE_GPU(99));
    if (ce_spawn(refused) != CE_OK) /* the ppe backend ignores places */
        EXPECT_ERROR(ce_wait_all(tm), CE_ERR_USAGE, "task 'misplaced'", NULL);
    HTask hen = labelled(add_task(tm, new_words(1), 1, 1), "hen"),
          egg = labelled(add_task(tm, new_words(1), 1, 1), "egg");
    ce_wait_for(hen, egg);
    ce_wait_for(egg, hen);
    ce_spawn(hen);
    ce_spawn(egg);
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_DEADLOCK, "'hen'", "'egg'");
    EXPECT_ERROR(ce_set_label(hen, "late"), CE_ERR_USAGE, "ce_set_label", "already spawned");
}

TEST(label_is_part_of_a_recorded_graph) {
    ce_graph *graph = NULL;
    EXPECT_OK(ce_begin_graph(tm));
    ce_spawn(labelled(failing_task(tm, new_words(1), 1, 0), "recorded"));
    EXPECT_OK(ce_end_graph(tm, &graph));
    for (int run = 0; run < 2; run++) {
        EXPECT_OK(ce_spawn_graph(graph));
        EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "task 'recorded' failed", NULL);
    }
    ce_free_graph(graph);
}

TEST(long_label_is_cut_between_characters_and_an_empty_one_is_none) {
    enum { KEPT = 126 };
    char text[KEPT + sizeof "é, and so on"], expected[KEPT + sizeof "task '' failed"];
    memset(text, 'x', KEPT);
    stpcpy(text + KEPT, "é, and so on");
    snprintf(expected, sizeof expected, "task '%.*s' failed", KEPT, text);
    ce_spawn(labelled(failing_task(tm, new_words(1), 1, 0), text));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, expected, NULL);
    for (int i = 0; i < 2; i++) {
        ce_spawn(labelled(labelled(failing_task(tm, new_words(1), 1, 0), "old"), i ? "" : NULL));
        EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "task 'fail_at' failed", NULL);
    }
}
