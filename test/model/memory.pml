/* Threads, and memory with store buffers. A model defines THREADS and LOCATIONS, up to 31. Each of its threads
 * has a variable `me`, and runs inside one `atomic`, which it leaves only at step(): between shared accesses.
 *
 * A store waits in its thread's buffer, where only that thread sees it. Stores to different locations leave in
 * any order, but a release store leaves after those that came before it. A buffer holds one store for each
 * location. To save states, a store leaves only when another thread looks at it, or when it must. */

byte shared[LOCATIONS], buffered[LOCATIONS];
int pending[THREADS]; /* the set of locations in each buffer */
int after[LOCATIONS]; /* the stores that must leave first */
hidden int leaving;

chan turn = [0] of { bit };

active proctype scheduler() {
end:
    do :: turn!0 od
}

#define step() turn?_

c_decl {
    \#include <stdlib.h>
}

c_code {
    /* Settings come from the environment, so that one verifier serves every case. An absent one is 0. */
    static int setting(const char *name) {
        return getenv(name) ? atoi(getenv(name)) : 0;
    }

    static void leave_buffers(int set) {
        for (int i = 0; set && i < LOCATIONS; i++) {
            now.after[i] &= ~set;
            if (set >> i & 1) {
                now.shared[i] = now.buffered[i];
                now.buffered[i] = 0;
            }
        }
        for (int i = 0; i < THREADS; i++)
            now.pending[i] &= ~set;
    }
}

/* These are macros because Spin's inlines mangle an argument such as VALUE(x). */

#define IS_MINE(location) (pending[me] >> (location) & 1)
#define IS_BUFFERED(location) ((pending[0] | pending[1] | pending[2]) >> (location) & 1)
#define leave(set) leaving = set; c_code { leave_buffers(leaving); }
#define commit(location) leave(after[location] | IS_BUFFERED(location) << (location))

/* A load is look(x), or see(x) as part of the same step, and then VALUE(x). */
#define VALUE(location) (IS_MINE(location) -> buffered[location] : shared[location])
#define see(location) if :: IS_BUFFERED(location) && !IS_MINE(location) -> commit(location) :: true fi
#define look(location) step(); see(location)

/* It starts a step, whose access follows it. A read-modify-write is a fence, and then a change to `shared`. */
#define fence() step(); leave(pending[me])

/* These two replace a store that is still in the buffer. */
#define put(location, value) \
    assert(IS_MINE(location) == IS_BUFFERED(location)); \
    if \
    :: VALUE(location) != (value) -> buffered[location] = value; pending[me] = pending[me] | 1 << (location) \
    :: else \
    fi

#define put_release(location, value) \
    put(location, value); \
    after[location] = (IS_MINE(location) -> pending[me] & ~(1 << (location)) : 0)

/* A store needs no step of its own, since nobody has to see it yet. */
#define make_room(location) if :: IS_MINE(location) -> step(); commit(location) :: else fi
#define store(location, value) make_room(location); d_step { put(location, value) }
#define store_release(location, value) make_room(location); d_step { put_release(location, value) }
