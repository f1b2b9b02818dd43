/* Seeded dependencies among thousands of live ranges, which split, merge and expire. Some tasks wait at a
 * gate until all are spawned, so a task that lacks an edge overtakes its predecessor. */
#include "random_step.h"

#include <inttypes.h>
#include <string.h>

enum { ARENA_WORDS = 1 << 16, TASKS = 2000, CPU_ROUNDS = 12, GPU_ROUNDS = 3 };

typedef struct Arena {
    uint64_t random;
    uint32_t words[ARENA_WORDS], model[ARENA_WORDS];
    HTask tasks[TASKS];
} Arena;

typedef struct Move {
    size_t from, to, count;
} Move;

/* Short moves cut ranges, and long ones cover many. Some crowd in one spot, or give it many readers. */
static Move draw_move(uint64_t *random, size_t spot) {
    enum { SHORT = 8, LONG = 600, SPOT = 64 };
    size_t count = 1 + draw(random, draw(random, 50) ? SHORT : LONG), places = ARENA_WORDS - LONG - SPOT;
    Move move = {.count = count};
    move.from = draw(random, 5) ? draw(random, places) : spot % places + draw(random, SPOT);
    move.to = draw(random, 40) ? draw(random, places) : spot % places + draw(random, SPOT);
    if (draw(random, 4) == 0 || (move.from < move.to + count && move.to < move.from + count))
        move.from = move.to;
    return move;
}

static HTask add_move(TaskManager *tm, Arena *arena, Move move) {
    uint32_t factor = 2 * (uint32_t)draw(&arena->random, 1000) + 3;
    uint32_t term = (uint32_t)draw(&arena->random, 1000);
    for (size_t i = 0; i < move.count; i++)
        arena->model[move.to + i] = arena->model[move.from + i] * factor + term;
    return affine_task(tm, arena->words + move.from, arena->words + move.to, move.count, factor, term);
}

/* It waits for each task, since ce_wait_all would also drop the ranges that the next round should meet. */
static bool run_round(TaskManager *tm, Arena *arena) {
    atomic_int openings = 0;
    HTask gate = counting_task(tm, &openings);
    size_t spot = draw(&arena->random, ARENA_WORDS);
    for (size_t i = 0; i < TASKS; i++) {
        HTask t = add_move(tm, arena, draw_move(&arena->random, spot));
        ce_set_cpu(t, place_by_choice(tm, draw(&arena->random, INT32_MAX)));
        arena->tasks[i] = spawned(draw(&arena->random, 3) ? t : after(t, gate));
    }
    bool is_well = EXPECT_OK(ce_wait(spawned(gate)));
    for (size_t i = 0; i < TASKS; i++)
        is_well &= EXPECT_OK(ce_wait(arena->tasks[i]));
    return is_well && EXPECT_BYTES(arena->words, arena->model, sizeof arena->model);
}

TEST(thousands_of_live_ranges_keep_the_serial_order) {
    Arena *arena = test_memory(sizeof *arena);
    arena->random = first_seed;
    write_ramp(arena->words, ARENA_WORDS, 1, 1);
    memcpy(arena->model, arena->words, sizeof arena->model);
    for (int round = 0; round < (has_gpu(tm) ? GPU_ROUNDS : CPU_ROUNDS); round++) {
        set_context("seed %" PRIu64 ", round %d", first_seed, round);
        if (!run_round(tm, arena))
            break;
    }
    EXPECT_OK(ce_wait_all(tm));
}
