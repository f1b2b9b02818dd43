/* TaskManager/core/recorded/progress.[ch]. The owner writes a step's data and raises the count, `steps` times,
 * with a quick look for watchers after each, and then settles. Two others each wait for some count: by a look
 * that finds it, or by a watcher. Each must go on exactly once, and see the data. */

#define THREADS 3
#define OWNER 2
#define LOCATIONS 3
#include "memory.pml"

#define COUNT 0
#define FIRST_UNTIL 1 /* 0 for no watcher */
#define DATA 2

/* Settings: the owner's steps, and a planted bug. */
byte steps, bug;

#define WATCH_WITHOUT_FENCE 1
#define SETTLE_WITHOUT_FENCE 2
#define NO_SECOND_LOOK_AT_COUNT 3
#define NO_LAST_SETTLE 4
#define COUNT_WITHOUT_RELEASE 5
#define FIRST_FORGETS_THE_REST 6

/* The lock guards the watchers: what each thread's waits for, or 0. */
bool is_locked;
byte until[2];
bool is_woken[2];

#define EARLIEST (until[0] == 0 || (until[1] != 0 && until[1] < until[0]) -> until[1] : until[0])

/* Taking it is an exchange, and so a fence. Giving it is a release. */
inline lock_take() {
    fence();
    !is_locked;
    is_locked = true
}

inline lock_give() {
    fence();
    is_locked = false
}

inline progress_settle() {
    if
    :: bug != SETTLE_WITHOUT_FENCE -> fence()
    :: else
    fi;
    look(FIRST_UNTIL);
    if
    :: VALUE(FIRST_UNTIL) != 0 && VALUE(FIRST_UNTIL) <= count ->
        lock_take();
        d_step {
            for (i : 0 .. 1) {
                if
                :: until[i] != 0 && until[i] <= count -> until[i] = 0; is_woken[i] = true
                :: else
                fi
            }
            i = 0
        }
        store(FIRST_UNTIL, (bug == FIRST_FORGETS_THE_REST -> 0 : EARLIEST));
        lock_give()
    :: else
    fi
}

proctype owner(byte me) {
    byte count, i;
    atomic {
        do
        :: count < steps ->
            count++;
            store(DATA, count);
            if
            :: bug == COUNT_WITHOUT_RELEASE -> store(COUNT, count)
            :: else -> store_release(COUNT, count)
            fi;
            look(FIRST_UNTIL);
            if
            :: count < steps && VALUE(FIRST_UNTIL) != 0 && VALUE(FIRST_UNTIL) <= count -> progress_settle()
            :: else
            fi
        :: else -> break
        od;
        if
        :: bug != NO_LAST_SETTLE -> progress_settle()
        :: else
        fi
    }
}

proctype watcher(byte me) {
    byte wanted;
    bool must_wait;
    atomic {
        select(wanted : 1 .. steps);
        look(COUNT);
        if
        :: VALUE(COUNT) < wanted ->
            lock_take();
            if
            :: EARLIEST == 0 || wanted < EARLIEST -> store(FIRST_UNTIL, wanted)
            :: else
            fi;
            if
            :: bug != WATCH_WITHOUT_FENCE -> fence()
            :: else
            fi;
            look(COUNT);
            must_wait = VALUE(COUNT) < wanted || bug == NO_SECOND_LOOK_AT_COUNT;
            if
            :: must_wait -> until[me] = wanted
            :: else -> store(FIRST_UNTIL, EARLIEST)
            fi;
            lock_give()
        :: else
        fi;
        !must_wait || is_woken[me];
        look(DATA);
        assert(VALUE(DATA) >= wanted && is_woken[me] == must_wait)
    }
}

init {
    c_code { now.steps = setting("steps"); now.bug = setting("bug"); };
    atomic {
        run owner(OWNER);
        run watcher(0);
        run watcher(1)
    }
}
