#include "policy/feed.h"

static int64_t load(const _Atomic int64_t *value) {
    return atomic_load_explicit(value, memory_order_relaxed);
}

static void store(_Atomic int64_t *place, int64_t value) {
    atomic_store_explicit(place, value, memory_order_relaxed);
}

static int64_t longer(int64_t interval_ns) {
    if (interval_ns == 0)
        return MIN_FEED_INTERVAL_NS;
    return 2 * interval_ns < MAX_FEED_INTERVAL_NS ? 2 * interval_ns : MAX_FEED_INTERVAL_NS;
}

/* The pace only saves misses, so it needs no ordering. */
struct job *feed_visit(struct deque *feed, struct pace *pace, const ce_look *look, struct deque *own) {
    if (look->is_last)
        return deque_steal_batch(feed, 1, own);
    int64_t due_ns = load(&pace->next_visit_ns), interval_ns = load(&pace->interval_ns);
    if (look->now_ns < due_ns || (interval_ns == 0 && deque_is_empty(feed)) ||
        !atomic_compare_exchange_strong(&pace->next_visit_ns, &due_ns, look->now_ns + longer(interval_ns)))
        return NULL;

    int64_t bottom = deque_bottom(feed), had = own->own_bottom;
    struct job *job = deque_steal_batch(feed, 1, own);
    /* A spawner that waits for each tiny task looks quiet to a thief that keeps taking them from it. */
    bool is_quiet = bottom == load(&pace->seen_bottom) && !look->is_choosy;
    store(&pace->seen_bottom, bottom);
    store(&pace->interval_ns, is_quiet ? 0 : longer(interval_ns));
    if (is_quiet || own->own_bottom - had == MAX_STEAL_BATCH - 1)
        store(&pace->next_visit_ns, 0);
    return job;
}

void feed_hurry(struct pace *pace) {
    if (load(&pace->next_visit_ns) == 0)
        return;
    store(&pace->interval_ns, 0);
    store(&pace->next_visit_ns, 0);
}
