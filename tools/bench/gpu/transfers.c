/* Moving bytes between the host and the device: one way at a time, and both ways beside kernels. */
#include "cases.h"

/* On an H100, so many steps take about as long as the words' upload. */
enum { MOVED_WORDS = 64 << 20, CHUNKS = 16, CHUNKS_AHEAD = 2, CHUNK_STEPS = 1024 };

/* The words go round: up, one step on the device, and down. One leg is timed, and the rest prepares it. */
static void upload_by_hand(void *state) {
    RawWords *words = state;
    upload_raw(words, words->raw->queues[0]);
    finish_raw(words->raw);
}

static void step_by_hand(RawWords *words) {
    set_raw_arguments(words->raw->step_word, words->buffer, 1);
    launch_raw(words->raw->queues[0], words->raw->step_word, words->count);
    finish_raw(words->raw);
    words->steps++;
}

static void download_by_hand(void *state) {
    RawWords *words = state;
    download_raw(words, words->raw->queues[0]);
    finish_raw(words->raw);
}

static void before_upload_by_hand(void *state) {
    step_by_hand(state);
    download_by_hand(state);
}

static void before_download_by_hand(void *state) {
    upload_by_hand(state);
    step_by_hand(state);
}

static void upload(void *state) {
    Words *words = state;
    HTask t = ce_create_task(words->tm, CE_TASK(do_nothing));
    ce_set_input(t, 0, words->at, words->count * WORD);
    ce_spawn(t);
    wait_for_all(words->tm);
}

static void step_on_device(void *state) {
    Words *words = state;
    step_words(words, (Body){CE_TASK(step_at_x), 0, 1}, 1);
    wait_for_all(words->tm);
}

/* Write access drops the device's copy, so the next task uploads. */
static void download(void *state) {
    Words *words = state;
    must_succeed(words->tm, ce_acquire(words->tm, words->at, CE_READ_WRITE));
    must_succeed(words->tm, ce_release(words->tm, words->at));
}

static void before_upload(void *state) {
    step_on_device(state);
    download(state);
}

static void time_both_ways(const Bench *bench, Memory memory, const char *const labels[2], double target) {
    size_t count = MOVED_WORDS / bench->shrink;
    RawWords raw_words = create_raw_words(&bench->raw, count, memory);
    Words words = create_words(bench->gpu, count, memory | KEPT);
    Entrant ways[2][2] = {{{.run = upload_by_hand, .state = &raw_words, .prepare = before_upload_by_hand},
                           {.run = upload, .state = &words, .prepare = before_upload}},
                          {{.run = download_by_hand, .state = &raw_words, .prepare = before_download_by_hand},
                           {.run = download, .state = &words, .prepare = step_on_device}}};
    for (size_t i = 0; i < 2; i++)
        race_entrants(ways[i], 2, bench->rounds);
    check_and_free_raw_words(&raw_words);
    check_and_free_words(&words);
    for (size_t i = 0; i < 2; i++)
        print_gigabytes_a_second(labels[i], ways[i], count * WORD, target);
}

void case_transfer(const Bench *bench) {
    print_heading("Transfers, GB/s", (const char *[]){"raw OpenCL", "Ceria", NULL});
    time_both_ways(bench, ALLOCATED, (const char *[]){"pinned, upload", "pinned, download"}, 0.9);
    time_both_ways(bench, MALLOCED, (const char *[]){"malloc, upload", "malloc, download"}, 2);
}

/* Each chunk has its own buffer, since a driver may order commands that name the same one. */
static void stream_by_hand(RawWords chunks[CHUNKS], size_t queues) {
    const Raw *raw = chunks[0].raw;
    for (size_t i = 0; i < CHUNKS; i++) {
        RawWords *chunk = &chunks[i];
        cl_command_queue queue = raw->queues[i % queues];
        upload_raw(chunk, queue);
        set_raw_arguments(raw->step_many, chunk->buffer, CHUNK_STEPS);
        launch_raw(queue, raw->step_many, chunk->count);
        download_raw(chunk, queue);
        CL_MUST(clFlush(queue));
        chunk->steps += CHUNK_STEPS;
    }
    for (size_t i = 0; i < queues; i++)
        CL_MUST(clFinish(raw->queues[i]));
}

static void stream_in_one_queue(void *state) {
    stream_by_hand(state, 1);
}

static void stream_in_all_queues(void *state) {
    stream_by_hand(state, RAW_QUEUES);
}

static const Body chunk_body = {CE_TASK(step_many), WORD, CHUNK_STEPS};

static void stream_as_tasks(void *state) {
    Words *words = state;
    step_words(words, chunk_body, CHUNKS);
    wait_for_all(words->tm);
}

/* A download starts in the wait that covers it, so this lets each one run beside later chunks' uploads. */
static void stream_with_a_wait_each(void *state) {
    Words *words = state;
    size_t count = words->count / CHUNKS;
    HTask tasks[CHUNKS];
    for (size_t i = 0; i < CHUNKS + CHUNKS_AHEAD; i++) {
        if (i < CHUNKS)
            tasks[i] = spawn_steps(words->tm, chunk_body, words->at + i * count, count);
        if (i >= CHUNKS_AHEAD)
            must_succeed(words->tm, ce_wait(tasks[i - CHUNKS_AHEAD]));
    }
    words->steps += CHUNK_STEPS;
}

void case_overlap(const Bench *bench) {
    size_t count = MOVED_WORDS / bench->shrink;
    RawWords chunks[CHUNKS];
    for (size_t i = 0; i < CHUNKS; i++)
        chunks[i] = create_raw_words(&bench->raw, count / CHUNKS, ALLOCATED);
    Words words = create_words(bench->gpu, count, ALLOCATED);
    Entrant entrants[] = {{.run = stream_in_one_queue, .state = chunks},
                          {.run = stream_in_all_queues, .state = chunks},
                          {.run = stream_as_tasks, .state = &words},
                          {.run = stream_with_a_wait_each, .state = &words}};
    race_entrants(entrants, 4, bench->rounds);
    for (size_t i = 0; i < CHUNKS; i++)
        check_and_free_raw_words(&chunks[i]);
    check_and_free_words(&words);

    print_heading("Up, kernel and down, GB/s", (const char *[]){"raw OpenCL", "Ceria", NULL});
    static const char *const labels[] = {"one queue, ce_wait_all", "three queues, ce_wait_all",
                                         "one queue, a ce_wait each", "three queues, a ce_wait each"};
    for (size_t i = 0; i < 4; i++)
        print_gigabytes_a_second(labels[i], (Entrant[]){entrants[i % 2], entrants[2 + i / 2]}, count * WORD,
                                 i % 2 ? 0 : 1.5);
}
