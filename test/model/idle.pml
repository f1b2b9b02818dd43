/* Part of sleep.pml: TaskManager/core/cpu/idle.[ch]. What happens under the mutex is one step, whose stores then
 * leave the buffer one by one. */

#define lock() fence(); commit(MUTEX); shared[MUTEX] = true

inline publish() {
    put(SPE_LIMIT, (FREE_CPUS < spes -> FREE_CPUS : spes));
    put(HAS_SPARE_WORKER, (FIRST_TAKER && HAS_FREE_CPU));
    put(WANTS_NEWS, (FIRST_TAKER && (HAS_FREE_CPU || !watcher)))
}

inline publish_and_unlock() {
    publish();
    put_release(MUTEX, false)
}

/* The sleeper sets its own is_searching and has_just_woken, in sleep_for. */
inline rouse(seat) {
    sleepers = sleepers & ~(1 << seat);
    watcher = (watcher == seat -> 0 : watcher);
    awaited = (seat == PPE -> 0 : awaited);
    put(AWAKE_SPES, VALUE(AWAKE_SPES) + (seat != PPE));
    searching = searching + (seat != PPE);
    if :: bug != ROUSE_WITHOUT_PUBLISHING -> publish() :: else fi;
    put_release(SLEEP(seat), AWAKE)
}

inline rouse_if_asleep(seat) {
    lock();
    d_step {
        if
        :: VALUE(SLEEP(seat)) != AWAKE -> rouse(seat)
        :: else
        fi;
        publish_and_unlock()
    }
}

/* Wakes `whom`, if that is anyone. */
inline futex_wake() {
    if
    :: whom -> fence(); in_futex = in_futex & ~(1 << whom); whom = 0
    :: else
    fi
}

inline wake_each(is_chosen) {
    lock();
    d_step {
        for (whom : PPE .. SPE1) {
            if
            :: HAS(sleepers, whom) && (is_chosen) -> rouse(whom); woken = woken | 1 << whom
            :: else
            fi
        }
        publish_and_unlock();
        whom = 0
    }
    /* The code makes each call before it unlocks, but after rouse has published. */
    if
    :: woken -> fence(); in_futex = in_futex & ~woken; woken = 0
    :: else
    fi
}

inline find_taker(is_eager) {
    lock();
    d_step {
        whom = (is_eager || searching == 0 -> FIRST_TAKER : 0);
        if
        :: whom && HAS_FREE_CPU -> rouse(whom)
        :: whom && !HAS_FREE_CPU && !watcher && bug != NOBODY_WATCHES ->
            watcher = whom;
            put(SLEEP(whom), WATCHING)
        :: else -> whom = 0
        fi;
        publish_and_unlock()
    }
    futex_wake()
}

#define see_queues() see(QUEUE_OF(1)); see(QUEUE_OF(2))

/* Sets `yes`, in the step that the caller has begun and one more. */
inline manager_has_work() {
    see_queues();
    yes = HOLDS(FEED);
    if :: !yes -> step(); see_queues(); yes = HOLDS(PPE) || HOLDS(SPE0) || HOLDS(SPE1) :: else fi
}

#define idle_fence(bug_that_omits_it) step(); leave((bug == bug_that_omits_it -> 0 : pending[me]))

/* Sets `yes`. */
inline news_needs_taker() {
    see(WANTS_NEWS);
    yes = VALUE(WANTS_NEWS);
    if :: yes -> step(); yes = searching == 0 :: else fi
}

inline idle_announce() {
    idle_fence(ANNOUNCE_WITHOUT_FENCE);
    news_needs_taker();
    if :: yes -> yes = false; find_taker(false) :: else fi
}

inline announce_if_there_is_work() {
    manager_has_work();
    if :: yes -> yes = false; idle_announce() :: else fi
}

inline idle_keep_searching() {
    has_just_woken = false;
    see(HAS_SPARE_WORKER);
    if
    :: !is_searching && VALUE(HAS_SPARE_WORKER) -> fence(); searching++; is_searching = true
    :: else
    fi
}

inline stop_counting_as_searcher() {
    if :: is_searching -> fence(); searching--; is_searching = false :: else fi
}

/* With two SPEs, the loop of eager wake-ups has at most one other to wake. */
inline idle_end_search() {
    stop_counting_as_searcher();
    idle_fence(END_SEARCH_WITHOUT_FENCE);
    if
    :: has_just_woken ->
        has_just_woken = false;
        see(HAS_SPARE_WORKER);
        if :: VALUE(HAS_SPARE_WORKER) -> step(); manager_has_work() :: else fi;
        if :: yes && bug != SEARCHER_KEEPS_NEWS -> yes = false; find_taker(true) :: else -> yes = false fi;
        step()
    :: else
    fi;
    news_needs_taker();
    if :: yes -> yes = false; step(); manager_has_work() :: else fi;
    if :: yes && bug != SEARCHER_KEEPS_NEWS -> yes = false; find_taker(false) :: else -> yes = false fi
}

inline idle_prepare() {
    stop_counting_as_searcher();
    lock();
    d_step {
        awaited = (SEAT == PPE -> goal : awaited);
        sleepers = sleepers | 1 << SEAT;
        put(AWAKE_SPES, VALUE(AWAKE_SPES) - (SEAT != PPE));
        put(SLEEP(SEAT), ASLEEP);
        publish_and_unlock();
        has_just_woken = false
    }
    idle_fence(PREPARE_WITHOUT_FENCE);
    if :: SEAT == PPE -> announce_if_there_is_work(); step() :: else fi
}

inline stop_watching() {
    lock();
    d_step {
        if
        :: watcher == SEAT -> watcher = 0; put(SLEEP(SEAT), ASLEEP)
        :: else
        fi;
        publish_and_unlock()
    }
    idle_fence(STOP_WATCHING_WITHOUT_FENCE);
    if :: bug != NO_SECOND_LOOK_BY_WATCHER -> announce_if_there_is_work() :: else fi
}

#define RUNNING (VALUE(AWAKE_SPES) + VALUE(PPE_IS_HELPING))

inline look_for_starvation() {
    step();
    manager_has_work();
    if
    :: !yes -> saw_work = false; saw_started = 0; saw_spawns = 0; stop_watching()
    :: else -> /* is_starved */
        yes = false;
        look(AWAKE_SPES);
        see(PPE_IS_HELPING);
        yes = saw_work && RUNNING < spes && (started == saw_started || RUNNING < cpus && spawns == saw_spawns);
        saw_work = true;
        saw_started = started;
        saw_spawns = spawns;
        if :: yes && bug != WATCHER_NEVER_WORKS -> yes = false; rouse_if_asleep(SEAT) :: else -> yes = false fi
    fi
}

/* A watcher that keeps ticking while nothing else can move is a hang too. Only an SPE may sleep for good. */
inline futex_wait() {
    fence();
    see(SLEEP(SEAT));
    in_futex = in_futex | (shared[SLEEP(SEAT)] == sleep || bug == FUTEX_IGNORES_VALUE) << SEAT;
    if
    :: sleep == ASLEEP && SEAT != PPE ->
end_asleep:
        !HAS(in_futex, SEAT)
    :: else ->
        if :: sleep == WATCHING -> step() :: else fi;
        if
        :: !HAS(in_futex, SEAT)
        :: sleep == WATCHING && early_ticks -> early_ticks--
        :: sleep == WATCHING && timeout -> vain_ticks++; assert(vain_ticks < 4)
        fi;
        in_futex = in_futex & ~(1 << SEAT)
    fi
}

inline idle_sleep() {
    do
    :: look(SLEEP(SEAT));
        sleep = VALUE(SLEEP(SEAT));
        if :: sleep == AWAKE -> break :: else fi;
        futex_wait();
        if
        :: sleep == WATCHING ->
            sleep = 0;
            look(SLEEP(SEAT));
            if :: VALUE(SLEEP(SEAT)) == WATCHING -> look_for_starvation() :: else fi
        :: else -> sleep = 0
        fi
    od;
    saw_work = false;
    saw_started = 0;
    saw_spawns = 0
}
