/* Part of sleep.pml: how a job reaches a thread, and each thread's loop. */

/* ---- dispatch.c, and the end of a job in graph/edges.h ---- */

/* Passes on the job in `job`. */
inline dispatch(queue) {
    if
    :: SEAT_OF(job) != ANY ->
        fence();
        whom = SEAT_OF(job);
        inbox[whom] = inbox[whom] | job;
        job = 0;
        look(SLEEP(whom)); /* idle_wake */
        if :: VALUE(SLEEP(whom)) != AWAKE -> rouse_if_asleep(whom); futex_wake() :: else -> whom = 0 fi
    :: else ->
        store_release(QUEUE_OF(job), queue);
        job = 0;
        idle_announce()
    fi
}

/* The first job's end and the second's spawn each clear one blocker. The later one gets the second job. */
inline graph_unblock() {
    fence();
    job = (is_unblocked_once -> 2 : 0);
    is_unblocked_once = true
}

/* Leaves in `job` the successor to run next, if any. */
inline run_job() {
    started = started | job;
    vain_ticks = 0;
    if
    :: relation == MEETING && started != 3 && SEAT_OF(3 - job) != SEAT ->
        fence(); /* stores do leave in the end */
        started == 3
    :: else
    fi;
    fence();
    ended = ended | job;
    ending = watched & job;
    watched = watched & ~job;
    if
    :: job == 1 && relation == CHAINED ->
        graph_unblock();
        if :: job && second != ANY && second != SEAT -> dispatch(SEAT) :: else fi
    :: else -> job = 0
    fi;
    if :: ending -> wake_each(whom == PPE && awaited == ending); ending = 0 :: else fi
}

/* ---- serve.c, and the queues of steal.c, which are as deque.pml shows them to be ---- */

inline take(it) {
    leave(pending[me]);
    shared[QUEUE_OF(it)] = 0;
    job = it
}

#define IS_IN(it, queue) (VALUE(QUEUE_OF(it)) == (queue))

/* Finding nothing takes no fence. Only a job's pusher can have it in its buffer. */
inline steal_next() {
    step();
    if
    :: IS_IN(1, SEAT) || SEAT == PPE && IS_IN(1, FEED) -> take(1)
    :: IS_IN(2, SEAT) || SEAT == PPE && IS_IN(2, FEED) && !IS_IN(1, FEED) -> take(2)
    :: !HOLDS(SEAT)
    fi
}

/* Any look may fail, and be the last. The rest of a batch is in no queue while it moves. */
inline spin_to_steal() {
    do
    :: step();
        see_queues();
        if
        :: !IS_IN(1, 0) -> take(1); break
        :: !IS_IN(2, 0) && !IS_IN(1, FEED) -> take(2); break
        :: IS_IN(1, FEED) && IS_IN(2, FEED) -> take(2); take(1); store_release(QUEUE_OF(2), SEAT); break
        :: SEAT != PPE -> idle_keep_searching()
        :: break
        fi
    od
}

inline set_helping(value) {
    if :: SEAT == PPE -> store(PPE_IS_HELPING, value) :: else fi
}

/* These two set `yes`. */

inline may_take_work() {
    if
    :: SEAT == PPE && waiting == WAIT_ALL && spes >= cpus -> look(AWAKE_SPES); yes = VALUE(AWAKE_SPES) < cpus
    :: else -> yes = SEAT != PPE
    fi
}

inline has_own_business() {
    step();
    yes = IS_REACHED || inbox[SEAT]
}

inline sleep_for() {
    if :: goal -> fence(); watched = watched | goal & ~ended :: else fi;
    set_helping(false);
    idle_prepare();
    if :: SEAT != PPE && bug != NO_SECOND_LOOK_FOR_WORK -> manager_has_work() :: else fi;
    if
    :: !yes ->
        step();
        yes = IS_REACHED && bug != NO_SECOND_LOOK_AT_GOAL || inbox[SEAT] && bug != NO_SECOND_LOOK_AT_INBOX
    :: else
    fi;
    if
    :: yes -> yes = false; rouse_if_asleep(SEAT)
    :: else -> idle_sleep()
    fi;
    is_searching = SEAT != PPE;
    has_just_woken = SEAT != PPE
}

/* spin_to_wait changes nothing. */
inline seek() {
    may_take_work();
    if :: yes -> yes = false; spin_to_steal() :: else fi;
    if
    :: job -> yes = true
    :: else ->
        has_own_business();
        if :: yes -> yes = false :: else -> sleep_for() fi;
        if :: is_searching -> has_own_business() :: else fi
    fi;
    if :: yes -> yes = false; idle_end_search() :: else fi
}

inline take_at_hand() {
    if
    :: inbox[SEAT] -> fence(); job = (inbox[SEAT] & 1 -> 1 : 2); inbox[SEAT] = inbox[SEAT] & ~job
    :: else ->
        may_take_work();
        if :: yes -> yes = false; set_helping(true); steal_next() :: else fi
    fi
}

/* With run_while_busy. A job is left in `job` for the caller to dispatch. */
inline run_from() {
    do
    :: run_job();
        if :: !is_busy -> may_take_work(); is_busy = yes; yes = false :: else fi;
        if :: is_busy -> step(); is_busy = !inbox[SEAT] && !(ended & goal) :: else fi;
        if :: is_busy && !job -> steal_next() :: else fi;
        if :: is_busy && job :: else -> is_busy = false; break fi
    od
}

/* Only an SPE at close can leave the loop as a searcher, when there is no work to pass on. */
inline serve() {
    do
    :: step();
        if :: IS_REACHED -> break :: else fi;
        take_at_hand();
        if :: !job -> seek() :: else fi;
        if
        :: job ->
            if :: is_searching -> idle_end_search() :: else fi;
            if :: goal -> step() :: else fi;
            if :: ended & goal && SEAT_OF(job) == ANY :: else -> run_from() fi;
            if :: job -> dispatch(SEAT) :: else fi
        :: else
        fi
    od;
    stop_counting_as_searcher();
    set_helping(false)
}
