/* Work stealing: a seat runs its newest job first, and an idle one takes the oldest job of a near seat. */
#include "os/memory.h"
#include "policy/deque.h"
#include "policy/policy.h"

#include <stdlib.h>

struct queue {
    struct deque deque;
    struct stealing *stealing;
};

struct stealing {
    int seats;
    int *victims; /* for each seat, a row of the other seats but the feeds, nearest first */
    struct queue queues[];
};

static int victims_per_seat(const struct stealing *stealing) {
    return stealing->seats - SEAT_PPE - 1;
}

static int *victims_of(const struct stealing *stealing, int seat) {
    return stealing->victims + (ptrdiff_t)seat * victims_per_seat(stealing);
}

/* Equally near victims start after the thief, so that thieves do not all try the same one first. */
static void order_victims(const struct stealing *stealing, const struct seating *seating, int thief) {
    int *victims = victims_of(stealing, thief);
    for (int known = 0, victim = thief; known < victims_per_seat(stealing); known++) {
        victim = victim + 1 < stealing->seats ? victim + 1 : SEAT_PPE;
        int distance = seating->distance(seating, thief, victim), at = known;
        for (; at > 0 && seating->distance(seating, thief, victims[at - 1]) > distance; at--)
            victims[at] = victims[at - 1];
        victims[at] = victim;
    }
}

static void steal_close(void *state) {
    struct stealing *stealing = state;
    for (int seat = 0; seat < stealing->seats; seat++)
        deque_close(&stealing->queues[seat].deque);
    free(stealing->victims);
    free(stealing);
}

static void *steal_open(const struct seating *seating) {
    size_t seats = (size_t)seating->count;
    struct stealing *stealing = memory_allocate_zeroed(sizeof *stealing + seats * sizeof(struct queue));
    if (!stealing)
        return NULL;
    stealing->seats = seating->count;
    stealing->victims = memory_allocate(seats * seats * sizeof(int));
    if (!stealing->victims) {
        steal_close(stealing);
        return NULL;
    }
    for (int seat = SEAT_PPE; seat < seating->count; seat++)
        order_victims(stealing, seating, seat);
    return stealing;
}

static void *steal_queue_of(void *state, int seat) {
    struct stealing *stealing = state;
    stealing->queues[seat].stealing = stealing;
    return &stealing->queues[seat];
}

static bool steal_ready(void *queue, struct job *job) {
    return deque_push(&((struct queue *)queue)->deque, job);
}

static struct job *steal_next(void *queue) {
    return deque_pop(&((struct queue *)queue)->deque);
}

static struct job *steal_from_others(void *queue) {
    struct stealing *stealing = ((struct queue *)queue)->stealing;
    int seat = (int)((struct queue *)queue - stealing->queues);
    struct deque *own = &stealing->queues[seat].deque;
    struct job *job = deque_steal_batch(&stealing->queues[SEAT_FEED].deque, own);
    if (!job && seat >= SEAT_FIRST_SPE)
        job = deque_steal_batch(&stealing->queues[SEAT_SPE_FEED].deque, own);
    const int *victims = victims_of(stealing, seat);
    for (int i = 0; !job && i < victims_per_seat(stealing); i++)
        job = deque_steal(&stealing->queues[victims[i]].deque);
    return job;
}

static bool steal_has_work(void *state) {
    struct stealing *stealing = state;
    for (int seat = 0; seat < stealing->seats; seat++)
        if (!deque_is_empty(&stealing->queues[seat].deque))
            return true;
    return false;
}

const struct policy steal_policy = {
    .name = "steal",
    .allows_bypass = true,
    .open = steal_open,
    .close = steal_close,
    .queue_of = steal_queue_of,
    .ready = steal_ready,
    .next = steal_next,
    .steal = steal_from_others,
    .has_work = steal_has_work,
};
