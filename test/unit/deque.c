/* The deque, on one thread against an array, and then on several. test/model/deque.pml has every
 * interleaving. */
#include "policy/deque.h"
#include "unit.h"

#include <pthread.h>
#include <sched.h>

enum { JOBS = 200000 };

/* The deque never looks into a job, so each is a counter of the times that it has come out. */
static struct job *job_at(atomic_int *counters, int64_t i) {
    return (struct job *)(void *)&counters[i];
}

TEST(deque_gives_its_owner_the_newest_job_and_a_thief_the_oldest) {
    atomic_int *counters = test_memory(JOBS * sizeof *counters);
    struct job **model = test_memory(JOBS * sizeof(struct job *));
    struct deque deque = {0};
    bool agrees = true;
    for (int64_t i = 0, top = 0, bottom = 0; agrees && i < JOBS; i++) {
        if (below(10) < (i / 10000 % 2 ? 3 : 7))
            agrees = EXPECT(deque_push(&deque, model[bottom++] = job_at(counters, i)));
        else if (below(2))
            agrees = EXPECT(deque_pop(&deque) == (top < bottom ? model[--bottom] : NULL));
        else
            agrees = EXPECT(deque_steal(&deque) == (top < bottom ? model[top++] : NULL));
        agrees = agrees && EXPECT_EQUAL(deque_size(&deque), bottom - top);
    }
    deque_close(&deque);
}

TEST(thief_takes_its_share_of_a_deque_in_order_up_to_a_limit) {
    atomic_int *counters = test_memory(JOBS * sizeof *counters);
    struct deque feed = {0}, own = {0};
    struct job *batch[MAX_STEAL_BATCH];
    for (int64_t top = 0, bottom = 0; bottom < JOBS / 10;) {
        int count = 1 + (int)below(MAX_STEAL_BATCH);
        for (int i = 0; i < count; i++)
            batch[i] = job_at(counters, bottom++);
        EXPECT(deque_push_all(&feed, batch, count));
        if (below(2))
            continue;
        int64_t divisor = 1 + below(3), share = (bottom - top + divisor - 1) / divisor;
        EXPECT(deque_steal_batch(&feed, divisor, &own) == job_at(counters, top++));
        EXPECT_EQUAL(deque_size(&own) + 1, share < MAX_STEAL_BATCH ? share : MAX_STEAL_BATCH);
        for (struct job *job; (job = deque_steal(&own));)
            EXPECT(job == job_at(counters, top++));
    }
    deque_close(&feed);
    deque_close(&own);
}

struct contest {
    struct deque deque;
    bool is_feed; /* so nobody pops, and thieves take batches */
    atomic_bool is_over;
    atomic_int stolen;
};

static bool take(struct job *job) {
    return job && ++*(atomic_int *)(void *)job;
}

static void *steal_until_over(void *argument) {
    struct contest *contest = argument;
    struct deque own = {0};
    while (!contest->is_over || !deque_is_empty(&contest->deque)) {
        if (take(contest->is_feed ? deque_steal_batch(&contest->deque, 2, &own)
                                  : deque_steal(&contest->deque)))
            contest->stolen++;
        else
            sched_yield();
        while (take(deque_pop(&own))) {
        }
    }
    deque_close(&own);
    return NULL;
}

static void check_contest(bool is_feed) {
    atomic_int *counters = test_memory(JOBS * sizeof *counters);
    struct contest contest = {.is_feed = is_feed};
    pthread_t thieves[3];
    size_t count = 0;
    while (count < COUNT_OF(thieves) &&
           EXPECT_EQUAL(pthread_create(&thieves[count], NULL, steal_until_over, &contest), 0))
        count++;
    for (int64_t i = 0; count > 0 && i < JOBS; i++) {
        EXPECT(deque_push(&contest.deque, job_at(counters, i)));
        while (i == 0 && contest.stolen == 0)
            sched_yield();
        while (!is_feed && below(2) && take(deque_pop(&contest.deque))) {
        }
    }
    contest.is_over = true;
    while (count > 0)
        pthread_join(thieves[--count], NULL);
    for (int64_t i = 0; i < JOBS && EXPECT_EQUAL(counters[i], 1); i++) {
    }
    deque_close(&contest.deque);
}

TEST(each_job_comes_out_once_when_thieves_compete_with_the_owner) {
    check_contest(false);
}

TEST(each_job_comes_out_once_when_thieves_compete_for_batches) {
    check_contest(true);
}
