/* The alarm of TaskManager/core/nest/forks.c, as core/api/fork.c answers it and cancel.c and cpu/idle.c raise it.
 *
 * A worker makes `forks` forks. Once nothing moves, its next fork must come to the library if another thread
 * sleeps for want of work, or has cancelled its task. With `leaves` its thread ends instead, and nobody may touch
 * that thread's memory afterwards. */

#define THREADS 3
#define OWNER 0
#define IDLER 1
#define CANCELLER 2
#define LOCATIONS 7
#include "memory.pml"

/* Settings. */
byte forks, idles, cancels, leaves, bug;

#define NO_WAKE_AFTER_LOWERING 1
#define LOWERING_WITHOUT_FENCE 2
#define ASKS_BEFORE_PREPARING 3
#define PREPARE_WITHOUT_FENCE 4
#define NO_SECOND_LOOK_FOR_CANCELLATION 5
#define RAISES_BEFORE_THE_CAUSE 6
#define RAISES_WITHOUT_LOCK 7
#define LEAVES_WITHOUT_RAISING 8

#define LIMIT 0 /* in the thread's own memory; 0 sends a fork to the library */
#define ARMED 1
#define LOCK 2
#define HAS_FORKS 3
#define ASLEEP 4 /* wants_news */
#define CAUSE 5
#define JOB 6

bool has_thread_ended;

/* For a location that several threads write. */
#define overwrite(location, value) step(); commit(location); d_step { put(location, value) }
#define overwrite_release(location, value) step(); commit(location); d_step { put_release(location, value) }
#define exchange(location, value) fence(); commit(location); shared[location] = value

inline lock_take() {
    do
    :: fence();
        commit(LOCK);
        if
        :: shared[LOCK] == 0 -> shared[LOCK] = 1; break
        :: else
        fi
    od
}

inline raise_alarm() {
    if
    :: bug != RAISES_WITHOUT_LOCK -> lock_take()
    :: else
    fi;
    look(ARMED);
    if
    :: VALUE(ARMED) ->
        overwrite(LIMIT, 0);
        assert(!has_thread_ended);
        overwrite_release(ARMED, 0)
    :: else
    fi;
    if
    :: bug != RAISES_WITHOUT_LOCK -> store_release(LOCK, 0)
    :: else
    fi
}

inline announce(has_fence) {
    if
    :: has_fence -> fence()
    :: else
    fi;
    look(ASLEEP);
    if
    :: VALUE(ASLEEP) -> exchange(ASLEEP, 0)
    :: else
    fi
}

inline answer_alarm() {
    overwrite_release(JOB, 1);
    announce(true);
    exchange(HAS_FORKS, 1);
    lock_take();
    overwrite(LIMIT, 1);
    overwrite(ARMED, 1);
    store_release(LOCK, 0);
    if
    :: bug != NO_WAKE_AFTER_LOWERING -> announce(bug != LOWERING_WITHOUT_FENCE)
    :: else
    fi;
    look(CAUSE);
    if
    :: VALUE(CAUSE) && bug != NO_SECOND_LOOK_FOR_CANCELLATION -> raise_alarm()
    :: else
    fi
}

proctype owner(byte me) {
    atomic {
        do
        :: forks == 0 -> break
        :: else ->
            forks--;
            look(LIMIT);
            if
            :: VALUE(LIMIT) == 0 ->
                look(CAUSE);
                if
                :: !VALUE(CAUSE) ->
                    look(ARMED);
                    if
                    :: !VALUE(ARMED) -> answer_alarm()
                    :: else
                    fi
                :: else
                fi
            :: else
            fi
        od;
        if
        :: leaves ->
            look(ARMED);
            if
            :: VALUE(ARMED) && bug != LEAVES_WITHOUT_RAISING -> raise_alarm()
            :: else
            fi;
            has_thread_ended = true
        :: else
        fi
    }
}

inline ask() {
    look(HAS_FORKS);
    if
    :: VALUE(HAS_FORKS) ->
        look(ARMED);
        if
        :: VALUE(ARMED) -> raise_alarm()
        :: else
        fi
    :: else
    fi
}

/* It takes the job, if there is one, and otherwise goes to sleep. */
proctype idler(byte me) {
    atomic {
        do
        :: exchange(JOB, 0);
            if
            :: bug == ASKS_BEFORE_PREPARING -> ask()
            :: else
            fi;
            overwrite(ASLEEP, 1);
            if
            :: bug != PREPARE_WITHOUT_FENCE -> fence()
            :: else
            fi;
            if
            :: bug != ASKS_BEFORE_PREPARING -> ask()
            :: else
            fi;
            look(JOB);
            if
            :: VALUE(JOB) -> exchange(ASLEEP, 0)
            :: else ->
                fence();
end:
                shared[ASLEEP] == 0
            fi
        od
    }
}

proctype canceller(byte me) {
    atomic {
        if
        :: bug == RAISES_BEFORE_THE_CAUSE -> raise_alarm(); exchange(CAUSE, 1)
        :: else -> exchange(CAUSE, 1); raise_alarm()
        fi
    }
}

init {
    atomic {
        c_code {
            now.forks = setting("forks"); now.cancels = setting("cancels"); now.leaves = setting("leaves");
            now.idles = setting("idles"); now.bug = setting("bug");
        }
        run owner(OWNER);
        if
        :: idles -> run idler(IDLER)
        :: else
        fi;
        if
        :: cancels -> run canceller(CANCELLER)
        :: else
        fi
    }
    timeout;
    d_step {
        leave(pending[0] | pending[1] | pending[2]);
        assert(shared[LIMIT] == 0)
    }
}
