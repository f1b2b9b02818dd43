/* Work stealing: a seat runs its newest job first, and an idle one takes the oldest jobs of a near seat. */
#include "os/memory.h"
#include "policy/feed.h"
#include "policy/holders.h"
#include "policy/line.h"
#include "policy/mailbox.h"

#include <stdlib.h>

struct queue {
    struct deque own;   /* what became ready here */
    struct deque batch; /* what came in bulk; nobody pops it, so thieves can take half */
    struct mailbox mailbox;
    struct pace pace; /* if the seat is a feed */

    _Alignas(FALSE_SHARING_BYTES) struct stealing *stealing;
    int seat;
    int victim_count;
    struct queue **victims; /* the other seats but the feeds, nearest first */
    bool has_batch, has_open_mailbox;
    int64_t rescue_at_ns;
};

struct stealing {
    int seats;
    /* For the serial calls. */
    const ce_machine *machine;
    struct line overflow;   /* since they cannot fail */
    struct holders holders; /* and some that no longer hold any */
    struct queue queues[];
};

/* Other threads count as sitting with the first worker, which is on the opener's node. */
static int worker_near(const ce_machine *machine, int seat) {
    int worker = seat - SEAT_FIRST_SPE;
    return worker >= 0 && worker < machine->workers ? worker : 0;
}

static int seat_distance(const ce_machine *machine, int from, int to) {
    return machine->distance(machine, worker_near(machine, from), worker_near(machine, to));
}

/* Equally near victims start after the thief, so that thieves do not all try the same one first. */
static bool find_victims(struct queue *thief, const ce_machine *machine) {
    int seats = thief->stealing->seats;
    struct queue **victims = thief->victims = calloc((size_t)seats, sizeof(struct queue *));
    for (int step = 1; victims && step < seats; step++) {
        int seat = (thief->seat + step) % seats;
        if (seat < SEAT_PPE)
            continue;
        int distance = seat_distance(machine, thief->seat, seat), at = thief->victim_count++;
        for (; at > 0 && seat_distance(machine, thief->seat, victims[at - 1]->seat) > distance; at--)
            victims[at] = victims[at - 1];
        victims[at] = &thief->stealing->queues[seat];
    }
    return victims;
}

static void steal_close(void *state) {
    struct stealing *stealing = state;
    for (int seat = 0; seat < stealing->seats; seat++) {
        deque_close(&stealing->queues[seat].own);
        deque_close(&stealing->queues[seat].batch);
        free(stealing->queues[seat].victims);
    }
    free(stealing);
}

static void *steal_open(const ce_machine *machine) {
    int seats = SEAT_FIRST_SPE + machine->workers + machine->other_seats;
    struct stealing *stealing =
        memory_allocate_zeroed(sizeof *stealing + (size_t)seats * sizeof(struct queue));
    if (!stealing)
        return NULL;
    stealing->seats = seats;
    stealing->machine = machine;
    for (int seat = 0; seat < seats; seat++) {
        stealing->queues[seat].stealing = stealing;
        stealing->queues[seat].seat = seat;
    }
    for (int seat = 0; seat < seats; seat++) {
        if (!find_victims(&stealing->queues[seat], machine)) {
            steal_close(stealing);
            return NULL;
        }
    }
    return stealing;
}

static void *steal_queue_of(void *state, int seat) {
    return &((struct stealing *)state)->queues[seat];
}

static bool steal_ready(void *queue, struct job *job) {
    return deque_push(&((struct queue *)queue)->own, job);
}

static bool steal_ready_in_bulk(void *state, struct job *const *jobs, int count) {
    struct queue *queue = state;
    queue->has_batch = true;
    return deque_push_all(&queue->batch, jobs, count);
}

APART static struct job *next_in_batch(struct queue *queue) {
    struct job *job = NULL;
    while (!job && (queue->has_batch = !deque_is_empty(&queue->batch)))
        job = deque_steal(&queue->batch);
    return job;
}

/* A program that spawns one task and waits finds it without a search. */
APART static struct job *next_in_feed(struct queue *queue) {
    struct deque *feed = &queue->stealing->queues[SEAT_FEED].own;
    return deque_size(feed) == 1 ? deque_steal(feed) : NULL;
}

static struct job *steal_next(void *state) {
    struct queue *queue = state;
    struct job *job = deque_pop(&queue->own);
    if (job)
        return job;
    return queue->has_batch ? next_in_batch(queue) : queue->seat == SEAT_PPE ? next_in_feed(queue) : NULL;
}

static struct job *take_from_feeds(struct queue *thief, const ce_look *look) {
    struct queue *feed = &thief->stealing->queues[SEAT_FEED],
                 *spe_feed = &thief->stealing->queues[SEAT_SPE_FEED];
    if (thief->seat < SEAT_FIRST_SPE) /* most likely the spawner itself */
        return deque_is_empty(&feed->own) ? NULL : deque_steal_batch(&feed->own, 1, &thief->batch);
    struct job *job = feed_visit(&feed->own, &feed->pace, look, &thief->batch);
    return job ? job : feed_visit(&spe_feed->own, &spe_feed->pace, look, &thief->batch);
}

static inline struct job *take_from(struct queue *thief, struct queue *victim) {
    struct job *job =
        deque_is_empty(&victim->batch) ? NULL : deque_steal_batch(&victim->batch, 2, &thief->batch);
    return job || deque_is_empty(&victim->own) ? job : deque_steal(&victim->own);
}

static bool is_picky(const ce_look *look) {
    return look->is_promising && !look->is_last;
}

static struct job *take_from_workers(struct queue *thief, ce_look *look) {
    bool rescues = look->is_last || look->idle_ns >= thief->rescue_at_ns;
    if (rescues)
        thief->rescue_at_ns = look->idle_ns + RESCUE_INTERVAL_NS;
    struct job *job = NULL;
    for (int i = 0; !job && i < thief->victim_count; i++) {
        struct queue *victim = thief->victims[i];
        if (is_picky(look) && !look->is_promising(look, victim->seat))
            continue;
        job = take_from(thief, victim);
        if (!job && rescues)
            job = mailbox_rescue(&victim->mailbox);
        if (job)
            look->victim = victim->seat;
    }
    return job;
}

static struct job *steal_stop(void *state) {
    struct queue *queue = state;
    queue->rescue_at_ns = RESCUE_INTERVAL_NS;
    if (!queue->has_open_mailbox)
        return NULL;
    queue->has_open_mailbox = false;
    return mailbox_close(&queue->mailbox);
}

static struct job *steal_from_others(void *state, ce_look *look) {
    struct queue *thief = state;
    struct job *job = mailbox_peek(&thief->mailbox);
    if (job) {
        job_prefetch(job);
        return steal_stop(thief);
    }
    job = is_picky(look) ? NULL : take_from_feeds(thief, look);
    if (!job && !look->is_choosy)
        job = take_from_workers(thief, look);
    thief->has_batch |= job != NULL;
    if (!job && !look->is_choosy && !look->is_last && !is_picky(look) && !thief->has_open_mailbox) {
        thief->has_open_mailbox = true;
        mailbox_open(&thief->mailbox);
    }
    return job;
}

/* Picks a mailbox that looks open, or NULL, for each job. */
static void pick_mailboxes(const struct queue *dealer, const int *seats, int count, struct mailbox **picked) {
    enum { SPARE_LOOKS = 16 };
    int looks = dealer->victim_count < count + SPARE_LOOKS ? dealer->victim_count : count + SPARE_LOOKS;
    for (int i = 0; seats ? i < count : i < looks; i++)
        __builtin_prefetch(seats ? &dealer->stealing->queues[seats[i]].mailbox
                                 : &dealer->victims[i]->mailbox);
    for (int i = 0, looked = 0; i < count; i++) {
        while (!seats && looked < looks && !mailbox_looks_open(&dealer->victims[looked]->mailbox))
            looked++;
        if (seats)
            picked[i] = &dealer->stealing->queues[seats[i]].mailbox;
        else
            picked[i] = looked < looks ? &dealer->victims[looked++]->mailbox : NULL;
        if (picked[i] && !mailbox_looks_open(picked[i]))
            picked[i] = NULL;
        if (picked[i])
            cpu_prefetch_for_write(&picked[i]->is_open);
    }
}

/* Claims come before deliveries, since an atomic operation waits for the stores before it. */
static void steal_deal(void *queue, struct job **jobs, const int *seats, int count) {
    struct mailbox *picked[CE_MAX_DEAL];
    pick_mailboxes(queue, seats, count, picked);
    for (int i = 0; i < count; i++)
        if (picked[i] && !mailbox_claim(picked[i]))
            picked[i] = NULL;
    /* No sooner, or the owners' polling takes the lines back. */
    for (int i = 0; i < count; i++)
        if (picked[i])
            cpu_prefetch_for_write(&picked[i]->delivery);
    for (int i = 0; i < count; i++) {
        if (picked[i]) {
            mailbox_deliver(picked[i], jobs[i]);
            jobs[i] = NULL;
        }
    }
}

static void steal_hurry(void *state) {
    struct stealing *stealing = state;
    feed_hurry(&stealing->queues[SEAT_FEED].pace);
    feed_hurry(&stealing->queues[SEAT_SPE_FEED].pace);
}

/* A job in a mailbox does not count: its owner is awake. */
static bool steal_has_work(void *state) {
    struct stealing *stealing = state;
    for (int seat = 0; seat < stealing->seats; seat++)
        if (!deque_is_empty(&stealing->queues[seat].own) || !deque_is_empty(&stealing->queues[seat].batch))
            return true;
    return false;
}

static const ce_concurrent_policy concurrent_calls = {
    .queue_of = steal_queue_of,
    .ready = steal_ready,
    .ready_in_bulk = steal_ready_in_bulk,
    .next = steal_next,
    .steal = steal_from_others,
    .stop_stealing = steal_stop,
    .deal = steal_deal,
    .hurry = steal_hurry,
    .has_work = steal_has_work,
};

/* The serial calls drive the same queues, which never look inside a job. */

static void serial_ready(void *state, int worker, ce_job *job) {
    struct stealing *stealing = state;
    int seat = worker == CE_NO_WORKER ? SEAT_FEED : SEAT_FIRST_SPE + worker;
    if (!steal_ready(&stealing->queues[seat], (struct job *)job))
        line_add(&stealing->overflow, job);
    if (worker != CE_NO_WORKER)
        holders_set(&stealing->holders, worker, true);
}

/* The victims come in the usual order, but without a look at each of thousands. */
static ce_job *serial_steal(struct stealing *stealing, int worker) {
    struct queue *thief = &stealing->queues[SEAT_FIRST_SPE + worker];
    ce_job *job = (ce_job *)take_from_feeds(thief, &(ce_look){.is_last = true});
    for (int victim;
         !job && (victim = holders_nearest(&stealing->holders, stealing->machine, worker)) >= 0;) {
        job = (ce_job *)take_from(thief, &stealing->queues[SEAT_FIRST_SPE + victim]);
        holders_set(&stealing->holders, victim, job);
        if (job)
            job->stolen_from = victim;
    }
    thief->has_batch = !deque_is_empty(&thief->batch);
    holders_set(&stealing->holders, worker, thief->has_batch);
    return job;
}

static ce_job *serial_next(void *state, int worker) {
    struct stealing *stealing = state;
    ce_job *job = (ce_job *)steal_next(&stealing->queues[SEAT_FIRST_SPE + worker]);
    if (!job)
        job = serial_steal(stealing, worker);
    return job ? job : line_take(&stealing->overflow, OLDEST);
}

const ce_policy steal_policy = {.version = CE_POLICY_VERSION,
                                .name = "steal",
                                .open = steal_open,
                                .close = steal_close,
                                .ready = serial_ready,
                                .next = serial_next,
                                .concurrent = &concurrent_calls};
