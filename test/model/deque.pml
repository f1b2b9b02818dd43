/* TaskManager/policy/deque.[ch], one shared access at a step. Each job must come out exactly once.
 *
 * The owner pushes `jobs` jobs, and may pop at any time if `batch` is 1. Otherwise nobody pops, as in a feed,
 * and a thief puts the rest of a batch on a deque of its own, from which the other may steal. */

#define THREADS 3
#define OWNER 2
#define LOCATIONS 31
#include "memory.pml"

/* Settings: MAX_STEAL_BATCH, the owner's pushes, the thieves, the tries of each, and a planted bug. */
byte batch, jobs, thieves, steals, bug;

#define POP_WITHOUT_FENCE 1
#define POP_WITHOUT_EXCHANGE 2
#define BOTTOM_WITHOUT_RELEASE 3
#define RING_WITHOUT_RELEASE 4
#define SLOT_READ_AFTER_EXCHANGE 5
#define FULL_AT_ONE_TOO_FAR 6
#define BATCH_PUBLISHED_BEFORE_EXCHANGE 7
#define BATCHES_FROM_A_POPPED_DEQUE 8

/* Thread d owns deque d. A ring goes by its size, and lies after the smaller ones. */
#define FIRST_RING_SLOTS (2 * batch)
#define TOP(d) (7 * (d))
#define BOTTOM(d) (TOP(d) + 1)
#define RING(d) (TOP(d) + 2)
#define SLOT(d, ring, i) (TOP(d) + 3 + (ring) - FIRST_RING_SLOTS + (i) % (ring))
#define MOST_SLOTS(d) ((d) == OWNER -> 14 : 4)

#define OWN_FIELDS byte own_bottom, full_at, known_top, own_ring, reserve_top, larger, i, job

short taken; /* a set of jobs, which count from 1 */
byte running;

inline take(it) {
    assert(it != 0 && !(taken >> it & 1));
    taken = taken | 1 << it
}

inline deque_reserve(count) {
    step();
    reserve_top = shared[TOP(me)];
    if
    :: own_ring == 0 || 2 * (own_bottom + count - reserve_top) > own_ring ->
        d_step {
            larger = (own_ring -> 2 * own_ring : FIRST_RING_SLOTS);
            assert(2 * larger - FIRST_RING_SLOTS <= MOST_SLOTS(me));
            for (i : reserve_top .. own_bottom - 1) {
                put(SLOT(me, larger, i), VALUE(SLOT(me, own_ring, i)))
            }
            own_ring = larger;
            larger = 0;
            i = 0
        }
        if
        :: bug == RING_WITHOUT_RELEASE -> store(RING(me), own_ring)
        :: else -> store_release(RING(me), own_ring)
        fi
    :: else
    fi;
    full_at = reserve_top + own_ring + (bug == FULL_AT_ONE_TOO_FAR);
    reserve_top = 0
}

inline deque_publish(bottom) {
    own_bottom = bottom;
    if
    :: bug == BOTTOM_WITHOUT_RELEASE -> store(BOTTOM(me), own_bottom)
    :: else -> store_release(BOTTOM(me), own_bottom)
    fi
}

/* With a count of 1, this is deque_push too. */
inline deque_push_all(count) {
    if
    :: own_bottom + count > full_at -> deque_reserve(count)
    :: else
    fi;
    for (i : 0 .. count - 1) {
        pushed++;
        store(SLOT(me, own_ring, own_bottom + i), pushed)
    }
    i = 0;
    deque_publish(own_bottom + count)
}

#define LAST (own_bottom - 1)

inline deque_pop() {
    store_release(BOTTOM(me), LAST);
    if
    :: bug == POP_WITHOUT_FENCE -> step()
    :: else -> fence(); step()
    fi;
    top = shared[TOP(me)];
    job = VALUE(SLOT(me, own_ring, LAST));
    if
    :: top < LAST -> own_bottom = LAST; take(job)
    :: else ->
        if
        :: top == LAST ->
            fence();
            if
            :: shared[TOP(me)] == top || bug == POP_WITHOUT_EXCHANGE -> shared[TOP(me)] = LAST + 1; take(job)
            :: else
            fi
        :: else
        fi;
        known_top = LAST + 1;
        deque_publish(LAST + 1)
    fi;
    top = 0;
    job = 0
}

/* As in steal.c: all of a feed, half of another's batch, or the oldest of one's own. */
#define MOST (victim == me -> 1 : batch)
#define DIVISOR (victim == 1 - me -> 2 : 1)

inline steal_up_to() {
    top = shared[TOP(victim)];
    look(BOTTOM(victim));
    others = (VALUE(BOTTOM(victim)) - top + DIVISOR - 1) / DIVISOR;
    others = (others > MOST -> MOST : others) - 1;
    if
    :: others < 0
    :: else ->
        if
        :: others > 0 && own_bottom + others > full_at -> deque_reserve(others)
        :: else
        fi;
        look(RING(victim));
        ring = VALUE(RING(victim));
        assert(ring != 0);
        look(SLOT(victim, ring, top));
        job = VALUE(SLOT(victim, ring, top));
        for (i : 0 .. others - 1) {
            look(SLOT(victim, ring, top + 1 + i));
            store(SLOT(me, own_ring, own_bottom + i), VALUE(SLOT(victim, ring, top + 1 + i)))
        }
        if
        :: others > 0 && bug == BATCH_PUBLISHED_BEFORE_EXCHANGE -> store_release(BOTTOM(me), own_bottom + others)
        :: else
        fi;
        fence();
        if
        :: shared[TOP(victim)] == top ->
            shared[TOP(victim)] = top + others + 1;
            if
            :: bug == SLOT_READ_AFTER_EXCHANGE -> look(SLOT(victim, ring, top)); job = VALUE(SLOT(victim, ring, top))
            :: else
            fi;
            take(job);
            if
            :: others > 0 -> deque_publish(own_bottom + others)
            :: else
            fi
        :: else
        fi
    fi
}

proctype owner(byte me) {
    OWN_FIELDS, top, pushed;
    atomic {
        do
        :: step();
            if
            :: pushed < jobs -> deque_push_all(1)
            :: batch > 1 && pushed + batch <= jobs -> deque_push_all(batch)
            :: (batch == 1 || bug == BATCHES_FROM_A_POPPED_DEQUE) && LAST >= known_top -> deque_pop()
            :: pushed == jobs -> break
            fi
        od;
        running--
    }
}

proctype thief(byte me, tries) {
    OWN_FIELDS, top, ring, victim;
    short others;
    atomic {
        do
        :: tries == 0 -> break
        :: else ->
            tries--;
            step();
            if
            :: victim = OWNER
            :: batch > 1 && thieves > 1 -> victim = 1 - me
            :: own_bottom > 0 -> victim = me
            fi;
            steal_up_to();
            d_step { top = 0; ring = 0; victim = 0; others = 0; job = 0; i = 0 }
        od;
        running--
    }
}

/* At the end, the deques hold just the jobs that nobody took. */
init {
    byte d, i;
    atomic {
        c_code {
            now.batch = setting("batch"); now.jobs = setting("jobs"); now.thieves = setting("thieves");
            now.steals = setting("steals"); now.bug = setting("bug");
        }
        running = 1 + thieves;
        run owner(OWNER);
        for (d : 0 .. thieves - 1) {
            run thief(d, steals)
        }
    }
    d_step {
        running == 0;
        leave(pending[0] | pending[1] | pending[2]);
        for (d : 0 .. THREADS - 1) {
            for (i : shared[TOP(d)] .. shared[BOTTOM(d)] - 1) {
                take(shared[SLOT(d, shared[RING(d)], i)])
            }
        }
        assert(taken == (2 << jobs) - 2)
    }
}
