/* Each kind of move, as tasks and as the serial code that they stand for. */
#include "move.h"

CE_EXTERN_TASK(stir);
CE_EXTERN_TASK(fold);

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
    int64_t first = move->out.start, second = move->in.start;
    HTask t = task_with_pointer(strand->tm, CE_TASK(stir_chains), &strand->words[first]);
    ce_set_param(t, 1, second - first);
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

static bool is_folding(Kind kind) {
    return kind == BOXED || is_shared(kind);
}

static size_t bytes_of(int64_t words) {
    return (size_t)words * sizeof(uint64_t);
}

static void set_input(HTask t, const Strand *strand, Box box) {
    const uint64_t *first = &strand->words[box.start];
    size_t bytes = bytes_of(box.size), rows = (size_t)box.rows, pitch = bytes_of(box.pitch);
    if (box.planes > 1)
        ce_set_input_box(t, 0, first, bytes, rows, pitch, (size_t)box.planes, bytes_of(box.plane_pitch));
    else if (box.rows > 1)
        ce_set_input_tile(t, 0, first, bytes, rows, pitch);
    else
        ce_set_input(t, 0, first, bytes);
}

static void set_output(HTask t, size_t i, const Strand *strand, const Move *move) {
    Box box = i == 0 ? move->out : move->also;
    uint64_t *first = &strand->words[box.start];
    size_t bytes = bytes_of(box.size), rows = (size_t)box.rows, pitch = bytes_of(box.pitch);
    if (box.planes > 1)
        ce_set_output_box(t, i, first, bytes, rows, pitch, (size_t)box.planes, bytes_of(box.plane_pitch));
    else if (box.rows > 1)
        ce_set_output_tile(t, i, first, bytes, rows, pitch);
    else
        ce_set_output(t, i, first, bytes);
    if (move->kind == COMMUTING)
        ce_commute(t, i);
    if (move->kind == REDUCING)
        ce_reduce(t, i, move->how, CE_UINT64);
}

static HTask declaring_task(const Strand *strand, const Move *move, int place) {
    HTask t;
    if (move->kind == NESTED) {
        t = task_with_pointer(strand->tm, CE_TASK(nest), (void *)strand->habits);
        ce_set_param(t, 1, (int64_t)move->salt);
    } else {
        t = ce_create_task(strand->tm, is_folding(move->kind) ? CE_TASK(fold) : CE_TASK(stir));
        set_input(t, strand, move->in);
        ce_set_param(t, 0, move->kind == FAILING ? FAILING_SALT : (int64_t)move->salt);
        ce_set_param(t, 1, place == CE_SPE_ANY || place == CE_GPU_ANY ? CE_ANY : place);
        ce_set_param(t, 2, move->how);
    }
    set_output(t, 0, strand, move);
    if (move->also.size > 0)
        set_output(t, 1, strand, move);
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
        ce_iterate(t, (size_t)move->out.size, 1, 1);
    } else if (move->indices > 1) {
        ce_iterate(t, (size_t)move->indices, 1, 1);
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
        stir_words(out, move->out.size, in, move->in.size, move->salt);
    for (int64_t x = 0; move->kind == INDEXED && x < move->out.size; x++)
        stir_words(out + x, 1, in, move->in.size, move->salt + (uint64_t)x);
    for (int x = 0; is_folding(move->kind) && x < move->indices; x++) {
        uint64_t salt = digest_box(strand->model, move->in, move->salt + (uint64_t)x);
        fold_box(strand->model, move->out, move->how, salt);
        fold_box(strand->model, move->also, move->how, salt);
    }
    if (move->kind == NESTED)
        run_strand(strand->habits, move->salt, NULL, NULL, out, (size_t)move->out.size);
}
