/* TaskManager/core/cpu/idle.[ch], serve.c and dispatch.c: the PPE, up to two SPEs, and up to two jobs. Each inline
 * stands for the C function of its name. A lost wake-up leaves the program blocked for good.
 *
 * What the code decides by the clock, such as how long to spin, may go either way here. */

#define THREADS 3
#define LOCATIONS 11
#include "memory.pml"

/* Settings. `first` and `second` are the jobs' seats; `early_ticks` are those that come while others run. */
byte spes, cpus, jobs, first, second, relation, waiting, closes, early_ticks, bug;

/* Seats, and with FEED the queues. */
#define ANY 0
#define PPE 1
#define SPE0 2
#define SPE1 3
#define FEED 4

/* relation */
#define INDEPENDENT 0
#define CHAINED 1 /* the second waits for the first */
#define MEETING 2 /* each blocks until both have started, unless it has taken the other's only seat */

/* waiting */
#define OUTSIDE 0 /* the program blocks outside Ceria */
#define WAIT 1
#define WAIT_ALL 2

/* bug */
#define PREPARE_WITHOUT_FENCE 1
#define ANNOUNCE_WITHOUT_FENCE 2
#define END_SEARCH_WITHOUT_FENCE 3
#define STOP_WATCHING_WITHOUT_FENCE 4
#define NO_SECOND_LOOK_FOR_WORK 5
#define NO_SECOND_LOOK_AT_INBOX 6
#define NO_SECOND_LOOK_AT_GOAL 7
#define NO_SECOND_LOOK_BY_WATCHER 8
#define SEARCHER_KEEPS_NEWS 9
#define NOBODY_WATCHES 10
#define FUTEX_IGNORES_VALUE 11
#define WATCHER_NEVER_WORKS 12
#define ROUSE_WITHOUT_PUBLISHING 13

/* The locations that get plain stores. */
#define WANTS_NEWS 0
#define HAS_SPARE_WORKER 1
#define AWAKE_SPES 2
#define SPE_LIMIT 3
#define PPE_IS_HELPING 4
#define MUTEX 5
#define SLEEP(seat) (5 + (seat))
#define QUEUE_OF(job) (8 + (job)) /* 0 while it is in none */

#define AWAKE 0
#define ASLEEP 1
#define WATCHING 2

/* Sets of jobs and of seats are bits. Jobs 1 and 2 are their own bits. */
#define HAS(set, seat) ((set) >> (seat) & 1)
#define SEAT (me + 1)
#define SEAT_OF(job) ((job) == 1 -> first : second)

/* These change by read-modify-write alone. */
byte searching, inbox[THREADS + 1], ended, watched;
bool is_stopping, is_unblocked_once;
/* These are under the mutex. */
byte sleepers, watcher, awaited;
/* The kernel's, and the test's. */
byte in_futex, started, spawns, stopped, vain_ticks;

/* Where there are SPEs, they alone sleep as takers of work. */
#define FIRST_TAKER (HAS(sleepers, SPE0) -> SPE0 : (HAS(sleepers, SPE1) -> SPE1 : 0))
#define HAS_FREE_CPU (VALUE(AWAKE_SPES) < VALUE(SPE_LIMIT))
#define FREE_CPUS (cpus - 1 + HAS(sleepers, PPE))
#define IS_REACHED (goal -> ended & goal : is_stopping)
#define HOLDS(queue) (VALUE(QUEUE_OF(1)) == (queue) || VALUE(QUEUE_OF(2)) == (queue))

#include "idle.pml"
#include "serve.pml"

inline spawn_jobs() {
    do
    :: spawns == jobs -> break
    :: else ->
        step();
        spawns++;
        job = spawns;
        if :: job == 2 && relation == CHAINED -> graph_unblock() :: else fi;
        if :: job -> dispatch(FEED) :: else fi
    od
}

inline idle_stop() {
    fence();
    is_stopping = true;
    wake_each(true)
}

/* The program waits for its newest job first. One proctype for both roles halves the verifier's code. */
proctype thread(byte me) {
    byte goal, job, ending, whom, woken, sleep, saw_started, saw_spawns;
    bool yes, is_busy, is_searching, has_just_woken, saw_work;
    atomic {
        if :: SEAT == PPE -> spawn_jobs(); goal = (waiting == OUTSIDE -> 0 : jobs) :: else fi;
        do
        :: SEAT == PPE && !goal -> break
        :: else -> serve(); if :: SEAT == PPE -> goal-- :: else -> break fi
        od;
        fence(); /* stores do leave in the end */
        if
        :: SEAT == PPE ->
            ended == (1 << jobs) - 1;
            if :: closes -> idle_stop(); stopped == spes :: else fi
        :: else -> stopped++
        fi
    }
}

init {
    atomic {
        c_code {
            now.spes = setting("spes"); now.cpus = setting("cpus"); now.jobs = setting("jobs");
            now.first = setting("first"); now.second = setting("second"); now.relation = setting("relation");
            now.waiting = setting("waiting"); now.closes = setting("closes");
            now.early_ticks = setting("early_ticks"); now.bug = setting("bug");
        }
        shared[AWAKE_SPES] = spes; /* idle_open */
        shared[SPE_LIMIT] = (FREE_CPUS < spes -> FREE_CPUS : spes);
        run thread(0);
        run thread(1);
        if :: spes == 2 -> run thread(2) :: else fi
    }
}
