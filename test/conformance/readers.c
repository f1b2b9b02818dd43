/* What the host and a post may do with bytes while other tasks are pending. */
#include "support.h"

enum { BYTES = WORDS * WORD, HALF = WORDS / 2 };

/* In a memory other than the host's, if there is one. */
static HTask away(TaskManager *tm, HTask t) {
    int ranks = ce_get_info(tm).ranks;
    return ranks > 1 ? placed(t, CE_RANK(ranks - 1)) : on_gpu(t);
}

static uint64_t bytes_sent(TaskManager *tm) {
    return ce_get_stats(tm).upload_bytes + ce_get_stats(tm).scattered_bytes;
}

static uint64_t if_sent_away(TaskManager *tm, uint64_t bytes) {
    return has_gpu(tm) || ce_get_info(tm).ranks > 1 ? bytes : 0;
}

/* Tasks that come after it stay pending until it is spawned. */
static HTask new_gate(TaskManager *tm) {
    static atomic_int runs;
    return counting_task(tm, &runs);
}

/* It sends nothing away but its input. */
static HTask reader_task(TaskManager *tm, const uint32_t *in, uint32_t *out, size_t count) {
    HTask t = away(tm, copy_task(tm, in, out, count));
    ce_overwrite(t, 0);
    return t;
}

/* ---- After a wait ---- */

typedef struct Scene {
    size_t first, count; /* the words of each result that pending tasks read */
    uint32_t early[WORDS], late[WORDS], copies[2][WORDS];
    uint32_t seen[2][WORDS];
} Scene;

/* Waits for the second of two writers, and looks at the results of both. */
static ce_status play(TaskManager *tm, Scene *scene) {
    HTask gate = new_gate(tm);
    ce_spawn(away(tm, add_task(tm, scene->early, WORDS, 1)));
    HTask awaited = spawned(away(tm, affine_task(tm, scene->early, scene->late, WORDS, 2, 0)));
    ce_spawn(after(reader_task(tm, scene->early + scene->first, scene->copies[0], scene->count), gate));
    ce_spawn(after(reader_task(tm, scene->late + scene->first, scene->copies[1], scene->count), gate));
    ce_status status = ce_wait(awaited);
    for (size_t i = 0; i < WORDS; i++)
        scene->seen[0][i] = scene->early[i], scene->seen[1][i] = scene->late[i];
    ce_spawn(gate);
    return status;
}

static int play_in_task(SchedTask *s, void *rbuf, void *wbuf) {
    return (int)play(ce_manager(s), ce_get_output(s, wbuf, 0));
}
CE_DEFINE_HOST_TASK(play_in_task);

static void check_scenes(TaskManager *tm, bool is_nested) {
    const size_t parts[][2] = {{0, WORDS}, {0, HALF}, {HALF, HALF}, {100, 1}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        Scene *scene = test_memory(sizeof *scene);
        scene->first = parts[i][0], scene->count = parts[i][1];
        set_context("%zu words from %zu are read", scene->count, scene->first);
        write_ramp(scene->early, WORDS, 0, 1);
        EXPECT_OK(is_nested ? ce_spawn(task_writing(tm, CE_TASK(play_in_task), scene, sizeof *scene))
                            : play(tm, scene));
        EXPECT_OK(ce_wait_all(tm));
        for (uint32_t factor = 1; factor <= 2; factor++) {
            EXPECT_RAMP(scene->seen[factor - 1], WORDS, factor, factor);
            EXPECT_RAMP(scene->copies[factor - 1], scene->count, factor * (1 + (uint32_t)scene->first),
                        factor);
        }
    }
}

TEST(host_reads_what_it_waited_for_while_later_tasks_only_read_it) {
    check_scenes(tm, false);
}

TEST(host_task_reads_what_it_waited_for_while_later_children_only_read_it) {
    check_scenes(tm, true);
}

TEST(host_changes_the_part_of_a_result_that_no_pending_task_reads) {
    uint32_t *words = new_words(WORDS), *copy = new_words(HALF), *out = new_words(WORDS);
    HTask gate = new_gate(tm), writer = spawned(away(tm, fill_task(tm, words, WORDS, 1)));
    HTask reader = spawned(after(reader_task(tm, words + HALF, copy, HALF), gate));
    EXPECT_OK(ce_wait(writer));
    write_ramp(words, HALF, 7, 0);
    ce_spawn(gate);
    EXPECT_OK(ce_wait(spawned(reader_task(tm, words, out, WORDS))));
    EXPECT_RAMP(out, HALF, 7, 0);
    EXPECT_RAMP(out + HALF, HALF, 1, 0);

    EXPECT_OK(ce_wait(reader));
    EXPECT_RAMP(copy, HALF, 1, 0);
    write_ramp(words + HALF, HALF, 7, 0);
    EXPECT_OK(ce_wait(spawned(reader_task(tm, words, out, WORDS))));
    EXPECT_RAMP(out, WORDS, 7, 0);
}

TEST(wait_leaves_the_inputs_of_a_pending_reader_where_they_are) {
    uint32_t *in = new_ramp(WORDS, 0, 1), *result = new_words(WORDS), *copies = new_words(2 * WORDS);
    uint64_t before = bytes_sent(tm);
    HTask gate = new_gate(tm), writer = spawned(reader_task(tm, in, result, WORDS));
    ce_spawn(after(reader_task(tm, in, copies, WORDS), gate));
    ce_spawn(after(reader_task(tm, result, copies + WORDS, WORDS), gate));
    EXPECT_OK(ce_wait(writer));
    EXPECT_RAMP(result, WORDS, 0, 1);
    ce_spawn(gate);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(copies, WORDS, 0, 1);
    EXPECT_RAMP(copies + WORDS, WORDS, 0, 1);
    EXPECT_EQUAL(bytes_sent(tm) - before, if_sent_away(tm, BYTES));
}

/* ---- In a post ---- */

enum { ROUNDS = 6 };

typedef struct Stream {
    TaskManager *tm;
    bool has_other_reader; /* which has no post, and ends first */
    uint32_t round;
    uint32_t in[WORDS], out[ROUNDS][WORDS], aside[ROUNDS][WORDS];
} Stream;

static void refill_and_spawn(void *argument) {
    Stream *stream = argument;
    uint32_t round = stream->round++;
    if (round == ROUNDS)
        return;
    write_ramp(stream->in, WORDS, round, 1);
    HTask t = reader_task(stream->tm, stream->in, stream->out[round], WORDS);
    if (stream->has_other_reader)
        ce_wait_for(t, spawned(reader_task(stream->tm, stream->in, stream->aside[round], WORDS)));
    ce_set_post(t, refill_and_spawn, stream);
    ce_spawn(t);
}

static void check_stream(TaskManager *tm, bool has_other_reader) {
    Stream *stream = test_memory(sizeof *stream);
    stream->tm = tm, stream->has_other_reader = has_other_reader;
    refill_and_spawn(stream);
    EXPECT_OK(ce_wait_all(tm));
    for (uint32_t round = 0; round < ROUNDS; round++) {
        EXPECT_RAMP(stream->out[round], WORDS, round, 1);
        EXPECT_RAMP(stream->aside[round], has_other_reader ? WORDS : 0, round, 1);
    }
}

TEST(post_refills_the_input_of_its_task) {
    check_stream(tm, false);
}

TEST(post_refills_an_input_whose_other_reader_has_ended) {
    check_stream(tm, true);
}

static void count_call(void *calls) {
    ++*(int *)calls;
}

/* Each reader starts after the post of the one before. */
static void check_shared_input(TaskManager *tm, uint32_t *in, HTask gate) {
    enum { READERS = 12 };
    uint32_t *out = new_words(READERS * WORDS);
    uint64_t before = bytes_sent(tm);
    int calls = 0;
    HTask previous = gate;
    for (size_t i = 0; i < READERS; i++) {
        HTask t = after(reader_task(tm, in, out + i * WORDS, WORDS), previous);
        ce_set_post(t, count_call, &calls);
        previous = spawned(t);
    }
    ce_spawn(gate);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(calls, READERS);
    for (size_t i = 0; i < READERS; i++)
        EXPECT_RAMP(out + i * WORDS, WORDS, 0, 1);
    EXPECT_EQUAL(bytes_sent(tm) - before, if_sent_away(tm, BYTES));
}

TEST(input_that_tasks_with_posts_share_is_sent_once) {
    check_shared_input(tm, new_ramp(WORDS, 0, 1), new_gate(tm));
}

TEST(input_with_many_writers_that_tasks_with_posts_share_is_sent_once) {
    uint32_t *in = new_words(WORDS);
    HTask gate = new_gate(tm);
    for (uint32_t i = 0; i < WORDS; i++)
        ce_spawn(after(placed(fill_task(tm, in + i, 1, i), CE_PPE), gate));
    check_shared_input(tm, in, gate);
}
