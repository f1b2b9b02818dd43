#include "policy/deque.h"

#include "os/memory.h"

#include <stdlib.h>

enum { FIRST_RING_SLOTS = 2 * MAX_STEAL_BATCH };

static void copy_slot(struct ring *to, int64_t at, struct ring *from, int64_t i) {
    struct job *job = atomic_load_explicit(ring_slot(from, i), memory_order_relaxed);
    atomic_store_explicit(ring_slot(to, at), job, memory_order_relaxed);
}

/* Makes room for `count` more jobs; false if memory runs out. */
APART static bool deque_reserve(struct deque *deque, int64_t count) {
    /* Pairs with a thief's exchange of `top`, so that no slot is reused before the thief has read it. */
    int64_t top = atomic_load_explicit(&deque->top, memory_order_acquire);
    struct ring *ring = deque->own_ring;
    /* Growing at half full keeps this function, and its cache miss, rare. */
    if (!ring || 2 * (deque->own_bottom + count - top) > ring->mask + 1) {
        size_t slots = ring ? 2 * (size_t)(ring->mask + 1) : FIRST_RING_SLOTS;
        struct ring *larger = memory_allocate_zeroed(sizeof *larger + slots * sizeof *larger->slots);
        if (!larger)
            return false;
        larger->outgrown = ring;
        larger->mask = (int64_t)slots - 1;
        for (int64_t i = top; ring && i < deque->own_bottom; i++)
            copy_slot(larger, i, ring, i);
        deque->own_ring = ring = larger;
        atomic_store_explicit(&deque->ring, ring, memory_order_release);
    }
    deque->full_at = top + ring->mask + 1;
    return true;
}

APART bool deque_push_when_full(struct deque *deque, struct job *job) {
    return deque_reserve(deque, 1) && deque_push(deque, job);
}

bool deque_push_all(struct deque *deque, struct job *const *jobs, int count) {
    if (deque->own_bottom + count > deque->full_at && !deque_reserve(deque, count))
        return false;
    for (int i = 0; i < count; i++)
        atomic_store_explicit(ring_slot(deque->own_ring, deque->own_bottom + i), jobs[i],
                              memory_order_relaxed);
    deque_publish(deque, deque->own_bottom + count);
    return true;
}

static struct job *steal_up_to(struct deque *victim, int64_t most, int64_t divisor, struct deque *own) {
    int64_t top = atomic_load(&victim->top);
    int64_t count = (atomic_load(&victim->bottom) - top + divisor - 1) / divisor;
    if (count <= 0)
        return NULL;
    if (count > most)
        count = most;
    int64_t others = count - 1;
    if (others > 0 && own->own_bottom + others > own->full_at && !deque_reserve(own, others))
        others = 0;

    /* The slots are read first, since the victim may reuse them as soon as `top` has moved. */
    struct ring *ring = atomic_load_explicit(&victim->ring, memory_order_acquire);
    struct job *oldest = atomic_load_explicit(ring_slot(ring, top), memory_order_relaxed);

    for (int64_t i = 0; i < others; i++)
        copy_slot(own->own_ring, own->own_bottom + i, ring, top + 1 + i);
    if (!atomic_compare_exchange_strong(&victim->top, &top, top + others + 1))
        return NULL;
    if (others > 0)
        deque_publish(own, own->own_bottom + others);
    return oldest;
}

HOT struct job *deque_steal(struct deque *victim) {
    return steal_up_to(victim, 1, 1, NULL);
}

struct job *deque_steal_batch(struct deque *victim, int64_t divisor, struct deque *own) {
    return steal_up_to(victim, MAX_STEAL_BATCH, divisor, own);
}

void deque_close(struct deque *deque) {
    while (deque->own_ring) {
        struct ring *ring = deque->own_ring;
        deque->own_ring = ring->outgrown;
        free(ring);
    }
}
