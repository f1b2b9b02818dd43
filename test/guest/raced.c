/* A right program with plain tasks, index spaces, children, posts and failures. With an argument, two tasks
 * also write one variable that neither declares. */
#include <ceria/ceria.h>
#include <ceria/task.h>

#include <stdatomic.h>

enum { WORDS = 4096, ROUNDS = 200 };

static int add_one(SchedTask *s, void *rbuf, void *wbuf) {
    ++*(int32_t *)ce_get_output(s, wbuf, 0);
    return (int)ce_get_param(s, 0);
}
CE_DEFINE_CPU_TASK(add_one);

static HTask adding(TaskManager *tm, int32_t *words, size_t count) {
    HTask t = ce_create_task(tm, CE_TASK(add_one));
    ce_set_output(t, 0, words, count * sizeof *words);
    return t;
}

static int delegate(SchedTask *s, void *rbuf, void *wbuf) {
    int32_t own[2] = {0, 0};
    ce_spawn(adding(ce_manager(s), &own[0], 1));
    ce_spawn(adding(ce_manager(s), &own[1], 1));
    ce_status status = ce_wait_all(ce_manager(s));
    *(int32_t *)ce_get_output(s, wbuf, 0) += own[0] * own[1];
    return (int)status;
}
CE_DEFINE_HOST_TASK(delegate);

static void add_in_post(void *word) {
    ++*(int32_t *)word;
}

static volatile int undeclared;

/* A relaxed meeting orders nothing. They write in turn, as the sanitizer may miss two writes at one instant.
 */
static int race(SchedTask *s, void *rbuf, void *wbuf) {
    static atomic_int arrivals;
    int turn = atomic_fetch_add_explicit(&arrivals, 1, memory_order_relaxed);
    while (atomic_load_explicit(&arrivals, memory_order_relaxed) < 2 + turn) {
    }
    undeclared = 1;
    atomic_fetch_add_explicit(&arrivals, 1, memory_order_relaxed);
    while (atomic_load_explicit(&arrivals, memory_order_relaxed) < 4) {
    }
    return 0;
}
CE_DEFINE_HOST_TASK(race);

static bool run_round(TaskManager *tm, int32_t *words, int32_t *spoiled) {
    HTask t = adding(tm, words, WORDS);
    ce_slice_output(t, 0, ce_elements(sizeof *words));
    ce_set_post(t, add_in_post, words);
    ce_iterate(t, WORDS, 1, 1);
    ce_spawn(adding(tm, words, 1));
    t = ce_create_task(tm, CE_TASK(delegate));
    ce_set_output(t, 0, words, sizeof *words);
    ce_spawn(t);
    HTask failed = adding(tm, spoiled, 1);
    ce_set_param(failed, 0, 1);
    ce_spawn(failed);
    return ce_wait(failed) == CE_ERR_TASK;
}

int main(int argc, char **argv) {
    static int32_t words[WORDS], spoiled;
    TaskManager *tm = NULL;
    if (ce_open(&tm, &(ce_options){.workers = 3}) != CE_OK)
        return 2;
    bool is_right = true;
    for (int round = 0; round < ROUNDS; round++)
        is_right &= run_round(tm, words, &spoiled);
    for (int spe = 0; argc > 1 && spe < 2; spe++) {
        HTask t = ce_create_task(tm, CE_TASK(race));
        ce_set_cpu(t, CE_SPE(spe));
        ce_spawn(t);
    }
    is_right &= ce_wait_all(tm) == CE_OK && words[0] == 4 * ROUNDS && words[WORDS - 1] == ROUNDS;
    return ce_close(tm) != CE_OK || !is_right;
}
