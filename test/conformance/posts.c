/* Post callbacks. */
#include "support.h"

#include <pthread.h>

CE_EXTERN_TASK(affine_at_x);

typedef struct Witness {
    TaskManager *tm;
    uint32_t *word;
    uint32_t saw;
    int calls;
    pthread_t thread;
    ce_status status;
} Witness;

static void observe(void *argument) {
    Witness *witness = argument;
    witness->saw = *witness->word;
    witness->calls++;
    witness->thread = pthread_self();
}

static HTask with_post(HTask t, void (*post)(void *argument), void *argument) {
    EXPECT_OK(ce_set_post(t, post, argument));
    return t;
}

TEST(post_runs_once_on_the_ppe_after_the_last_index) {
    uint32_t *words = new_ramp(WORDS, 1, 1);
    Witness witness = {.word = words + WORDS - 1};
    HTask t = affine_task_of(tm, CE_TASK(affine_at_x), words, words, WORDS, 2, 0);
    EXPECT_OK(ce_iterate(with_post(t, observe, &witness), WORDS, 1, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_EQUAL(witness.calls, 1);
    EXPECT_EQUAL(witness.saw, 2 * WORDS);
    EXPECT(pthread_equal(witness.thread, pthread_self()));
}

TEST(post_sees_its_outputs_before_dependants_change_them) {
    enum { LINKS = 100 };
    uint32_t word = 0;
    Witness witnesses[LINKS];
    for (size_t i = 0; i < LINKS; i++) {
        witnesses[i] = (Witness){.word = &word};
        ce_spawn(with_post(add_task(tm, &word, 1, 1), observe, &witnesses[i]));
    }
    EXPECT_OK(ce_wait_all(tm));
    for (size_t i = 0; i < LINKS; i++)
        EXPECT_EQUAL(witnesses[i].saw, i + 1);
}

static void note_post(void *argument) {
    char *journal = argument;
    journal[1] = 'p';
}

TEST(post_runs_before_an_explicit_successor) {
    char journal[4] = "";
    HTask first = spawned(with_post(note_task(tm, journal, 'a'), note_post, journal));
    EXPECT_OK(ce_wait(spawned(after(note_task(tm, journal, 'b'), first))));
    EXPECT_TEXT(journal, "apb");
}

TEST(post_of_an_empty_index_space_runs) {
    Witness witness = {.word = new_words(1)};
    ce_iterate(with_post(add_task(tm, witness.word, 1, 1), observe, &witness), 0, 1, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(witness.calls, 1);
}

TEST(post_of_a_failed_or_skipped_task_does_not_run) {
    Witness witness = {.word = new_words(1)};
    ce_spawn(with_post(failing_task(tm, witness.word, 1, 0), observe, &witness));
    ce_spawn(with_post(add_task(tm, witness.word, 1, 1), observe, &witness));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", NULL);
    EXPECT_EQUAL(witness.calls, 0);
}

static void spawn_addition(void *argument) {
    Witness *witness = argument;
    witness->status = ce_spawn(add_task(witness->tm, witness->word, 1, 10));
}

TEST(post_may_spawn_a_task_on_its_outputs) {
    Witness witness = {.tm = tm, .word = new_words(1)};
    EXPECT_OK(ce_wait(spawned(with_post(add_task(tm, witness.word, 1, 1), spawn_addition, &witness))));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(witness.status, CE_OK);
    EXPECT_EQUAL(*witness.word, 11);
}

static void wait_for_everything(void *argument) {
    Witness *witness = argument;
    witness->status = ce_wait_all(witness->tm);
}

static void keep_word(void *argument) {
    Witness *witness = argument;
    witness->status = ce_keep(witness->tm, witness->word, WORD);
}

TEST(post_may_neither_wait_nor_keep) {
    void (*const posts[])(void *argument) = {wait_for_everything, keep_word};
    for (size_t i = 0; i < COUNT_OF(posts); i++) {
        Witness witness = {.tm = tm, .word = new_words(1)};
        EXPECT_OK(ce_wait(spawned(with_post(fill_task(tm, new_words(1), 1, 0), posts[i], &witness))));
        EXPECT_EQUAL(witness.status, CE_ERR_USAGE);
    }
}
