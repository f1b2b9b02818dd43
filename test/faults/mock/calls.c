/* Decides which call fails, and keeps a ledger of what is held. */
#include "mock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HELD = 1 << 16 };

Disguise disguise;
atomic_int unawaited_reads, broken_rules, live_kernels, buffers_filled;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Plan plan;
static const char *failed_call;

static bool has_ledger;
static size_t held_count;
static struct {
    const void *thing;
    const char *name;
} held[MOST_HELD];

void plan_failure(Plan next) {
    pthread_mutex_lock(&mutex);
    plan = next;
    failed_call = NULL;
    pthread_mutex_unlock(&mutex);
}

const char *end_plan(void) {
    pthread_mutex_lock(&mutex);
    plan = (Plan){0};
    const char *name = failed_call;
    pthread_mutex_unlock(&mutex);
    return name;
}

bool call_fails(const char *name) {
    pthread_mutex_lock(&mutex);
    bool counts = !plan.only || strcmp(plan.only, name) == 0;
    bool fails = counts && (plan.call > 0 ? --plan.call == 0 : plan.persists || plan.repeats-- > 0);
    if (fails && !failed_call)
        failed_call = name;
    pthread_mutex_unlock(&mutex);
    return fails;
}

bool all_calls_fail(void) {
    pthread_mutex_lock(&mutex);
    bool do_fail = plan.persists && plan.call == 0;
    pthread_mutex_unlock(&mutex);
    return do_fail;
}

void begin_ledger(void) {
    pthread_mutex_lock(&mutex);
    has_ledger = true;
    pthread_mutex_unlock(&mutex);
}

const char *end_ledger(void) {
    pthread_mutex_lock(&mutex);
    const char *name = held_count ? held[held_count - 1].name : NULL;
    has_ledger = false;
    held_count = 0;
    pthread_mutex_unlock(&mutex);
    return name;
}

void *note_taken(void *thing, const char *name) {
    pthread_mutex_lock(&mutex);
    if (held_count == MOST_HELD)
        abort();
    if (has_ledger && thing) {
        held[held_count].thing = thing;
        held[held_count++].name = name;
    }
    pthread_mutex_unlock(&mutex);
    return thing;
}

void note_given(const void *thing) {
    pthread_mutex_lock(&mutex);
    size_t i = thing ? held_count : 0;
    while (i > 0 && held[i - 1].thing != thing)
        i--;
    if (i > 0)
        held[i - 1] = held[--held_count];
    pthread_mutex_unlock(&mutex);
}
