/* The PPE's jobs are posts, and tasks placed on CE_PPE. The thread that opened the manager runs them while it
 * waits. If it stays away, as in pthread_join, a guest that waits stands in for it. They take turns, so no
 * two of those jobs run at once. */
#ifndef CORE_CPU_TURN_H
#define CORE_CPU_TURN_H

#include "core/cpu/worker.h"

/* For the opener. */
void turn_take(struct crew *crew);
void turn_give(struct turn *turn);

/* For a guest that waits. If the opener has left a job for too long, gives the guest the PPE's seat and inbox
 * until turn_step_down, and returns the job; or else NULL. */
struct job *turn_stand_in(struct worker *guest);
void turn_step_down(struct worker *guest);

/* Whether turn_stand_in is worth another call before sleeping. */
bool turn_is_vacant(const struct crew *crew);

#endif
