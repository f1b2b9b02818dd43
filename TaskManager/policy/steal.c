/* Work stealing: a seat runs its newest job first, and an idle one takes the oldest job of a near seat. */
#include "os/memory.h"
#include "policy/deque.h"
#include "policy/policy.h"

#include <stdlib.h>

struct stealing {
    int seats;
    int *victims; /* for each seat, a row of the other seats but the feeds, nearest first */
    struct deque deques[];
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
        deque_close(&stealing->deques[seat]);
    free(stealing->victims);
    free(stealing);
}

static void *steal_open(const struct seating *seating) {
    size_t seats = (size_t)seating->count;
    struct stealing *stealing = memory_allocate_zeroed(sizeof *stealing + seats * sizeof(struct deque));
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

static bool steal_ready(void *state, int seat, struct job *job) {
    return deque_push(&((struct stealing *)state)->deques[seat], job);
}

static struct job *steal_next(void *state, int seat) {
    return deque_pop(&((struct stealing *)state)->deques[seat]);
}

static struct job *steal_from_others(void *state, int seat) {
    struct stealing *stealing = state;
    struct deque *own = &stealing->deques[seat];
    struct job *job = deque_steal_batch(&stealing->deques[SEAT_FEED], own);
    if (!job && seat >= SEAT_FIRST_SPE)
        job = deque_steal_batch(&stealing->deques[SEAT_SPE_FEED], own);
    const int *victims = victims_of(stealing, seat);
    for (int i = 0; !job && i < victims_per_seat(stealing); i++)
        job = deque_steal(&stealing->deques[victims[i]]);
    return job;
}

static bool steal_has_work(void *state) {
    struct stealing *stealing = state;
    for (int seat = 0; seat < stealing->seats; seat++)
        if (!deque_is_empty(&stealing->deques[seat]))
            return true;
    return false;
}

const struct policy steal_policy = {
    .name = "steal",
    .allows_bypass = true,
    .open = steal_open,
    .close = steal_close,
    .ready = steal_ready,
    .next = steal_next,
    .steal = steal_from_others,
    .has_work = steal_has_work,
};
