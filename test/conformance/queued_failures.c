/* A body that fails in the middle of a long queue, when a GPU has been handed the later tasks already. */
#include "support.h"
#include "tasks/fold.h"

CE_EXTERN_TASK(fold_into_bins);

enum { ROUNDS = 60, COUNT = 16 };

/* Each round adds 1 to `source`, and passes that on in every way that a task can write. */
typedef struct Strand {
    uint32_t source[COUNT], copied[COUNT], overwritten[COUNT], flipped[COUNT], sums[COUNT], follower[COUNT];
} Strand;

static HTask summing_task(TaskManager *tm, const uint32_t *values, uint32_t *sums) {
    HTask t = task_writing(tm, CE_TASK(fold_into_bins), sums, COUNT * WORD);
    ce_set_input(t, 0, values, COUNT * WORD);
    ce_set_param(t, 0, FOLD_UINT32);
    ce_set_param(t, 1, FOLD_SUM);
    ce_set_param(t, 2, COUNT);
    ce_reduce(t, 0, CE_SUM, CE_UINT32);
    return t;
}

static void spawn_round(TaskManager *tm, Strand *strand) {
    HTask step = spawned(on_gpu(add_task(tm, strand->source, COUNT, 1)));
    ce_spawn(on_gpu(copy_task(tm, strand->source, strand->copied, COUNT)));
    ce_spawn(on_gpu(overwriting(copy_task(tm, strand->source, strand->overwritten, COUNT))));
    HTask flip = on_gpu(affine_task(tm, strand->source, strand->flipped, COUNT, 2, 0));
    ce_flip(flip);
    ce_spawn(flip);
    ce_iterate(on_gpu(summing_task(tm, strand->source, strand->sums)), COUNT, 1, 1);
    ce_spawn(after(on_gpu(add_task(tm, strand->follower, COUNT, 1)), step));
}

static Strand *new_strand(void) {
    Strand *strand = test_memory(sizeof *strand);
    write_ramp(strand->copied, COUNT, 77, 0);
    write_ramp(strand->overwritten, COUNT, 77, 0);
    write_ramp(strand->flipped, COUNT, 77, 0);
    return strand;
}

/* It leaves out `source`, which is unspecified once its writer has failed. */
static void expect_rounds(const Strand *strand, uint32_t rounds) {
    EXPECT_RAMP(strand->copied, COUNT, rounds ? rounds : 77, 0);
    EXPECT_RAMP(strand->overwritten, COUNT, rounds ? rounds : 77, 0);
    EXPECT_RAMP(strand->flipped, COUNT, rounds ? 2 * rounds : 77, 0);
    EXPECT_RAMP(strand->sums, COUNT, rounds * (rounds + 1) / 2, 0);
    EXPECT_RAMP(strand->follower, COUNT, rounds, 0);
}

/* Behind a gate, the whole graph is known before any of it starts. */
static void check_failure_before(TaskManager *tm, uint32_t failing_round, bool is_gated) {
    set_context("failure before round %u%s", (unsigned)failing_round, is_gated ? ", gated" : "");
    Strand *doomed = new_strand(), *spared = new_strand();
    atomic_int openings = 0;
    HTask gate = counting_task(tm, &openings);
    if (!is_gated)
        ce_spawn(gate);
    ce_spawn(after(on_gpu(add_task(tm, doomed->source, COUNT, 0)), gate));
    ce_spawn(after(on_gpu(add_task(tm, spared->source, COUNT, 0)), gate));
    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (round == failing_round)
            ce_spawn(on_gpu(failing_task(tm, doomed->source, COUNT, 0)));
        spawn_round(tm, doomed);
        spawn_round(tm, spared);
    }
    if (is_gated)
        ce_spawn(gate);
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", "42");
    expect_rounds(doomed, failing_round);
    expect_rounds(spared, ROUNDS);
    EXPECT_RAMP(spared->source, COUNT, ROUNDS, 0);
}

TEST(failure_in_a_long_queue_skips_its_dependants_and_runs_the_rest_once) {
    const uint32_t rounds[] = {0, 1, ROUNDS / 2, ROUNDS - 1};
    for (size_t i = 0; i < COUNT_OF(rounds); i++) {
        check_failure_before(tm, rounds[i], false);
        check_failure_before(tm, rounds[i], true);
    }
}

TEST(each_of_many_queued_failures_stops_only_its_own_chain) {
    enum { CHAINS = 40, LINKS = 8 };
    uint32_t *counts = new_words(CHAINS), *tokens = new_words(CHAINS), *expected = new_words(CHAINS);
    for (uint32_t link = 0; link < LINKS; link++) {
        for (uint32_t i = 0; i < CHAINS; i++) {
            uint32_t failing_link = i % (2 * LINKS); /* half of the chains never get that far */
            HTask check = spawned(on_gpu(failing_task(tm, tokens + i, 1, link == failing_link ? 0 : 1)));
            ce_spawn(after(on_gpu(add_task(tm, counts + i, 1, 1)), check));
            expected[i] += link < failing_link;
        }
    }
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", "42");
    EXPECT_BYTES(counts, expected, CHAINS * WORD);
}
