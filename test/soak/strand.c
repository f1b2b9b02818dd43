/* Draws a strand's moves and waits, and works out which tasks a failure must skip. */
#include "common/random.h"
#include "move.h"
#include "round.h"

#include <string.h>
#include <time.h>

enum { UNUSUAL_MOVES_PER_STRAND = 64, MOST_NESTED_WORDS = 64, MOST_ROWS = 4, FAVOURITES = 4 };

/* A task that failed or was skipped has read or written the word. */
enum { READ_IN_VAIN = 1, WRITTEN_IN_VAIN = 2, UNSPECIFIED = 4 };

static Box run_of(size_t start, size_t size) {
    return (Box){(int64_t)start, (int64_t)size, .rows = 1, .planes = 1};
}

static Box draw_words(const Strand *strand, uint64_t *random, size_t least, size_t most) {
    size_t room = strand->count - strand->chains;
    most = most < room ? most : room;
    size_t size = least < most ? least + draw(random, most - least + 1) : most;
    return run_of(strand->chains + draw(random, room - size + 1), size);
}

/* Pitches are few, so that boxes often share one. A box that would not fit loses planes, and then rows. */
static Box draw_box(const Strand *strand, uint64_t *random) {
    static const int64_t pitches[] = {3, 4, 8, 8, 8, 13};
    Box box = draw_words(strand, random, 1, 3);
    int64_t room = (int64_t)strand->count - box.start - box.size;
    box.pitch = pitches[draw(random, COUNT_OF(pitches))];
    box.plane_pitch = box.pitch * (int64_t)(MOST_ROWS + draw(random, 2));
    box.rows = 1 + ce_least_((int64_t)draw(random, MOST_ROWS), room / box.pitch);
    room -= (box.rows - 1) * box.pitch;
    box.planes = 1 + ce_least_((int64_t)draw(random, 3), room / box.plane_pitch);
    return box;
}

/* Only tasks on the very same words change places, so a strand keeps to a few such outputs. */
static Box draw_favourite(Strand *strand, Kind kind) {
    uint64_t random = random_bits(strand->seed, draw(&strand->random, FAVOURITES));
    bool is_run = draw(&random, 2) || kind == REDUCING;
    return is_run ? draw_words(strand, &random, 1, 3) : draw_box(strand, &random);
}

static bool share_a_word(Box a, Box b) {
    for (int64_t i = 0; i < a.rows * a.planes; i++) {
        for (int64_t j = 0; j < b.rows * b.planes && a.size > 0 && b.size > 0; j++) {
            int64_t ahead = box_word(a, i * a.size) - box_word(b, j * b.size);
            if (ahead < b.size && -ahead < a.size)
                return true;
        }
    }
    return false;
}

static void draw_sharing(Strand *strand, Move *move) {
    uint64_t *random = &strand->random;
    move->out = draw_favourite(strand, move->kind);
    Box also = draw_favourite(strand, move->kind);
    if (draw(random, 2) && !share_a_word(also, move->out))
        move->also = also;
    move->how = move->kind == COMMUTING || draw(random, 8) ? CE_SUM : draw(random, 2) ? CE_MIN : CE_MAX;
    move->indices = move->kind == COMMUTING ? 1 : 1 + (int)draw(random, 3);
}

static void draw_entries(Strand *strand, Move *move) {
    uint64_t *random = &strand->random;
    size_t longest = strand->habits->longest;
    if (is_chained(move->kind)) {
        move->in = run_of(draw(random, strand->chains), 1);
        move->out = run_of(draw(random, strand->chains), 1);
    } else if (move->kind == NESTED) {
        move->out = draw_words(strand, random, MIN_STRAND_WORDS, MOST_NESTED_WORDS);
    } else {
        if (is_shared(move->kind))
            draw_sharing(strand, move);
        else if (move->kind == BOXED)
            move->out = draw_box(strand, random);
        else
            move->out = draw_words(strand, random, 1, move->kind == INDEXED ? MAX_WORDS : longest);
        move->in = move->kind == BOXED ? draw_box(strand, random) : draw_words(strand, random, 1, longest);
        if (share_a_word(move->in, move->out) || share_a_word(move->in, move->also))
            move->in = run_of((size_t)move->in.start, 0);
    }
}

static Move draw_move(Strand *strand, bool is_unusual) {
    const Habits *habits = strand->habits;
    Move move = {.salt = 1 + draw(&strand->random, INT32_MAX), .indices = 1};
    move.kind = is_unusual ? (Kind)draw(&strand->random, KINDS)
                           : habits->usual[draw(&strand->random, COUNT_OF(habits->usual))];
    move.place = is_unusual ? draw(&strand->random, INT32_MAX) : 0;
    /* At the top level, any thread's wait might report a failure, and so end the skipping. */
    if ((move.kind == FAILING && !strand->is_nested && !habits->is_alone) ||
        (move.kind == NESTED && strand->count - strand->chains < MIN_STRAND_WORDS))
        move.kind = INFERRED;
    /* Whether a skipped task's neighbours are skipped too is open, if they may change places with it. */
    if (is_shared(move.kind) && strand->has_failed)
        move.kind = BOXED;
    draw_entries(strand, &move);
    return move;
}

static bool has_mark(const Strand *strand, Box box, int marks) {
    for (int64_t i = 0; i < box_words(box); i++)
        if (strand->marks[box_word(box, i)] & marks)
            return true;
    return false;
}

static void mark(Strand *strand, Box box, int marks) {
    for (int64_t i = 0; i < box_words(box); i++)
        strand->marks[box_word(box, i)] |= (uint8_t)marks;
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

static void compare(const Strand *strand, Box box) {
    for (int64_t i = 0; strand->words && strand->model && i < box_words(box); i += box.size)
        require_bytes(&strand->words[box_word(box, i)], &strand->model[box_word(box, i)],
                      (size_t)box.size * sizeof(uint64_t));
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
    compare(strand, run_of(0, strand->count));
}

/* The newest task comes after every other that declared its output, so a wait for it returns those words,
 * unless it may change places. */
static void wait_for_newest(const Strand *strand, HTask t, const Move *move) {
    require_status("ce_wait", ce_wait(t), CE_OK);
    if (!is_shared(move->kind))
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
    strand.seed = strand.random = seed;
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
