/* Each kind of move, as tasks and as the serial code that they stand for. */
#include "move.h"
#include "stir.h"

CE_EXTERN_TASK(stir);

static void stir_pair(uint64_t *first, uint64_t *second, uint64_t salt) {
    stir_words(first, 1, second, 1, salt);
    *second = blend(*second, *first);
}

static void stir_alone(void *word) {
    stir_words(word, 1, NULL, 0, 1);
}

/* Parameter 0 is the first word, parameter 1 the distance to the second, and parameter 2 a salt. */
static int stir_chains(SchedTask *s, void *rbuf, void *wbuf) {
    uint64_t *first = pointer_param(s);
    stir_pair(first, first + ce_get_param(s, 1), (uint64_t)ce_get_param(s, 2));
    return 0;
}
CE_DEFINE_HOST_TASK(stir_chains);

static int nest(SchedTask *s, void *rbuf, void *wbuf) {
    run_strand(pointer_param(s), (uint64_t)ce_get_param(s, 1), ce_manager(s), ce_get_output(s, wbuf, 0), NULL,
               (size_t)ce_get_output_size(s, 0) / sizeof(uint64_t));
    return 0;
}
CE_DEFINE_HOST_TASK(nest);

static int place_of(const Habits *habits, const Move *move) {
    size_t number = move->place / 4;
    bool is_portable = move->kind != NESTED && !is_chained(move->kind);
    switch (move->place % 4) {
    case 1:
        return habits->may_use_ppe ? CE_PPE : CE_ANY;
    case 2:
        return habits->spes && number % 4 ? CE_SPE((int)(number / 4 % (size_t)habits->spes)) : CE_SPE_ANY;
    case 3:
        return habits->gpus && is_portable ? CE_GPU((int)(number % (size_t)habits->gpus)) : CE_GPU_ANY;
    default:
        return CE_ANY;
    }
}

static HTask chained_task(Strand *strand, const Move *move, int place) {
    size_t first = move->out.start, second = move->in.start;
    HTask t = task_with_pointer(strand->tm, CE_TASK(stir_chains), &strand->words[first]);
    ce_set_param(t, 1, (int64_t)second - (int64_t)first);
    ce_set_param(t, 2, (int64_t)move->salt);
    if (strand->latest[first].slot)
        ce_wait_for(t, strand->latest[first]);
    if (strand->latest[second].slot)
        ce_wait_for(t, strand->latest[second]);
    if (move->kind == POSTED && strand->habits->may_use_ppe)
        ce_set_post(t, stir_alone, &strand->words[first]);
    strand->latest[first] = strand->latest[second] = t;
    return place == CE_ANY ? t : placed(t, place);
}

static HTask declaring_task(const Strand *strand, const Move *move, int place) {
    HTask t;
    if (move->kind == NESTED) {
        t = task_with_pointer(strand->tm, CE_TASK(nest), (void *)strand->habits);
        ce_set_param(t, 1, (int64_t)move->salt);
    } else {
        t = ce_create_task(strand->tm, CE_TASK(stir));
        ce_set_input(t, 0, &strand->words[move->in.start], move->in.size * sizeof(uint64_t));
        ce_set_param(t, 0, move->kind == FAILING ? FAILING_SALT : (int64_t)move->salt);
        ce_set_param(t, 1, place == CE_SPE_ANY || place == CE_GPU_ANY ? CE_ANY : place);
    }
    ce_set_output(t, 0, &strand->words[move->out.start], move->out.size * sizeof(uint64_t));
    return place == CE_ANY ? t : placed(t, place);
}

/* The waits report whatever a spawn refuses. */
HTask spawn_move(Strand *strand, const Move *move) {
    int place = place_of(strand->habits, move);
    HTask t =
        is_chained(move->kind) ? chained_task(strand, move, place) : declaring_task(strand, move, place);
    HTask last = move->kind == REVERSED ? spawned(chained_task(strand, move, CE_ANY)) : t;
    if (move->kind == INDEXED) {
        ce_slice_output(t, 0, ce_elements(sizeof(uint64_t)));
        ce_iterate(t, move->out.size, 1, 1);
    } else {
        ce_spawn(t);
    }
    return last;
}

void run_move_serially(const Strand *strand, const Move *move) {
    uint64_t *in = &strand->model[move->in.start], *out = &strand->model[move->out.start];
    if (is_chained(move->kind))
        stir_pair(out, in, move->salt);
    if (move->kind == REVERSED)
        stir_pair(out, in, move->salt);
    if (move->kind == POSTED && strand->habits->may_use_ppe)
        stir_alone(out);
    if (move->kind == INFERRED)
        stir_words(out, (int64_t)move->out.size, in, (int64_t)move->in.size, move->salt);
    for (size_t x = 0; move->kind == INDEXED && x < move->out.size; x++)
        stir_words(out + x, 1, in, (int64_t)move->in.size, move->salt + x);
    if (move->kind == NESTED)
        run_strand(strand->habits, move->salt, NULL, NULL, out, move->out.size);
}
