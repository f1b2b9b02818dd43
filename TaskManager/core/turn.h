/* The PPE's jobs are posts, and tasks placed on CE_PPE. The thread that opened the manager runs them while it
 * waits. If it stays away, as in pthread_join, a guest that waits stands in for it. They take turns, so no
 * two of those jobs run at once. */
#ifndef CORE_TURN_H
#define CORE_TURN_H

#include "core/worker.h"

#include <time.h>

struct turn {
    struct lock lock;
    atomic_bool is_taken_unlocked; /* by the opener, before there was any guest */
    atomic_bool is_wanted;         /* by the opener, which is back */
    atomic_bool is_opener_away;    /* so a new job must wake the guests */
    /* The lock guards these. */
    clockid_t opener_clock;
    int64_t left_since_ns, opener_cpu_ns; /* when a guest first saw jobs, or 0; and that clock then */
};

/* For the opener. */
void turn_open(struct turn *turn);
void turn_take(TaskManager *tm);
void turn_give(struct turn *turn);

/* For a guest that waits. If the opener has left a job for too long, gives the guest the PPE's seat and inbox
 * until turn_step_down, and returns the job; or else NULL. */
struct job *turn_stand_in(struct worker *guest);
void turn_step_down(struct worker *guest);

/* Whether turn_stand_in is worth another call before sleeping. */
bool turn_is_vacant(const TaskManager *tm);

#endif
