/* Draws a strand's moves and waits, and works out which tasks a failure must skip. */
#include "move.h"
#include "round.h"

#include <string.h>
#include <time.h>

enum { UNUSUAL_MOVES_PER_STRAND = 64, MOST_NESTED_WORDS = 64 };

/* A task that failed or was skipped has read or written the word. */
enum { READ_IN_VAIN = 1, WRITTEN_IN_VAIN = 2, UNSPECIFIED = 4 };

static Range draw_words(Strand *strand, size_t least, size_t most) {
    size_t room = strand->count - strand->chains;
    most = most < room ? most : room;
    size_t size = least < most ? least + draw(&strand->random, most - least + 1) : most;
    return (Range){strand->chains + draw(&strand->random, room - size + 1), size};
}

static void draw_ranges(Strand *strand, Move *move) {
    size_t longest = strand->habits->longest;
    if (is_chained(move->kind)) {
        move->in = (Range){draw(&strand->random, strand->chains), 1};
        move->out = (Range){draw(&strand->random, strand->chains), 1};
    } else if (move->kind == NESTED) {
        move->out = draw_words(strand, MIN_STRAND_WORDS, MOST_NESTED_WORDS);
    } else {
        move->out = draw_words(strand, 1, move->kind == INDEXED ? MAX_WORDS : longest);
        move->in = draw_words(strand, 1, longest);
        if (overlap(move->in, move->out))
            move->in.size = 0;
    }
}

static Move draw_move(Strand *strand, bool is_unusual) {
    const Habits *habits = strand->habits;
    Move move = {.salt = 1 + draw(&strand->random, INT32_MAX)};
    move.kind = is_unusual ? (Kind)draw(&strand->random, KINDS)
                           : habits->usual[draw(&strand->random, COUNT_OF(habits->usual))];
    move.place = is_unusual ? draw(&strand->random, INT32_MAX) : 0;
    /* At the top level, any thread's wait might report a failure, and so end the skipping. */
    if ((move.kind == FAILING && !strand->is_nested && !habits->is_alone) ||
        (move.kind == NESTED && strand->count - strand->chains < MIN_STRAND_WORDS))
        move.kind = INFERRED;
    draw_ranges(strand, &move);
    return move;
}

static bool has_mark(const Strand *strand, Range range, int marks) {
    for (size_t i = range.start; i < range.start + range.size; i++)
        if (strand->marks[i] & marks)
            return true;
    return false;
}

static void mark(Strand *strand, Range range, int marks) {
    for (size_t i = range.start; i < range.start + range.size; i++)
        strand->marks[i] |= (uint8_t)marks;
}

/* Whether the move fails or is skipped. */
static bool is_in_vain(Strand *strand, const Move *move) {
    if (move->kind == FAILING && !strand->has_failed) {
        strand->has_failed = true;
        memset(strand->marks, 0, strand->count);
    }
    if (!strand->has_failed)
        return false;
    bool is_skipped = has_mark(strand, move->in, WRITTEN_IN_VAIN) ||
                      has_mark(strand, move->out, READ_IN_VAIN | WRITTEN_IN_VAIN);
    if (!is_skipped && move->kind != FAILING)
        return false;
    mark(strand, move->in, is_chained(move->kind) ? WRITTEN_IN_VAIN : READ_IN_VAIN);
    mark(strand, move->out, is_skipped ? WRITTEN_IN_VAIN : WRITTEN_IN_VAIN | UNSPECIFIED);
    return true;
}

static void compare(const Strand *strand, Range range) {
    if (strand->words && strand->model)
        require_bytes(&strand->words[range.start], &strand->model[range.start],
                      range.size * sizeof(uint64_t));
}

static void clear_unspecified(const Strand *strand, uint64_t *words) {
    for (size_t i = 0; words && i < strand->count; i++)
        if (strand->marks[i] & UNSPECIFIED)
            words[i] = 0;
}

static void wait_for_all(Strand *strand) {
    if (strand->tm)
        require_status("ce_wait_all", ce_wait_all(strand->tm), strand->has_failed ? CE_ERR_TASK : CE_OK);
    if (strand->has_failed) {
        clear_unspecified(strand, strand->words);
        clear_unspecified(strand, strand->model);
    }
    strand->has_failed = false;
    compare(strand, (Range){0, strand->count});
}

/* The newest task comes after every other that declared its output, so a wait for it returns those words. */
static void wait_for_newest(const Strand *strand, HTask t, const Move *move) {
    require_status("ce_wait", ce_wait(t), CE_OK);
    compare(strand, move->out);
}

static void make_move(Strand *strand) {
    enum { PAUSE_NS = 300000 }; /* long enough for idle workers to fall asleep */
    bool is_unusual = draw(&strand->random, strand->habits->rarity) == 0;
    Move move = draw_move(strand, is_unusual);
    bool succeeds = !is_in_vain(strand, &move);
    if (strand->model && succeeds)
        run_move_serially(strand, &move);
    HTask t = strand->tm ? spawn_move(strand, &move) : (HTask){0};
    if (!is_unusual)
        return;
    size_t sequel = draw(&strand->random, 64);
    if (sequel < (strand->has_failed ? 48 : 4))
        wait_for_all(strand);
    else if (sequel < 16 && succeeds && strand->tm)
        wait_for_newest(strand, t, &move);
    else if (sequel == 63 && strand->tm)
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
}

void run_strand(const Habits *habits, uint64_t seed, TaskManager *tm, uint64_t *words, uint64_t *model,
                size_t count) {
    Strand strand; /* clearing all of it would cost more than a short strand's tasks */
    strand.habits = habits;
    strand.random = seed;
    strand.tm = tm;
    strand.words = words;
    strand.model = model;
    strand.count = count;
    strand.chains = count / MIN_STRAND_WORDS < MAX_CHAINS ? count / MIN_STRAND_WORDS : MAX_CHAINS;
    strand.is_nested = !words || !model;
    strand.has_failed = false;
    memset(strand.latest, 0, strand.chains * sizeof *strand.latest);

    size_t moves = strand.is_nested ? 1 + draw(&strand.random, habits->children)
                                    : UNUSUAL_MOVES_PER_STRAND * habits->rarity;
    while (moves-- > 0)
        make_move(&strand);
    /* Half the parents leave the waiting to the runtime. */
    if (!strand.is_nested || strand.has_failed || draw(&strand.random, 2))
        wait_for_all(&strand);
}
