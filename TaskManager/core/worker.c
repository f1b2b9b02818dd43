#include "core/worker.h"

#include "core/body.h"
#include "core/exit.h"
#include "core/manager.h"
#include "core/observe.h"
#include "os/bystanders.h"
#include "os/memory.h"
#include "os/thread.h"

#include <stdlib.h>
#include <unistd.h>

_Thread_local struct current_worker current_worker;

void worker_update_mode(struct worker *self) {
    self->spawns_plainly = !self->tm->directory && !self->tm->machine.runs_in_stores && !self->tm->guard &&
                           !sanitizer_needs_hints() && self->role != ROLE_GUEST && !self->is_in_post &&
                           !worker_pins_children(self);
}

struct worker *worker_create(TaskManager *tm, enum role role, int seat, int place) {
    struct worker *worker = memory_allocate_zeroed(sizeof *worker);
    if (!worker)
        return NULL;
    worker->tm = tm;
    worker->role = role;
    worker->seat = seat;
    worker->inbox = &worker->own_inbox;
    if (tm->trace && !observe_add_worker(worker))
        return free(worker), NULL;
    worker->plain_call = (ce_call_){
        .manager = tm, .geometry = &single_index, .end = 1, .worker = place, .refuse = body_refuse};
    worker->float_mode = tm->float_mode;
    worker->is_watched = tm->trace || sanitizer_needs_hints();
    worker->simd_level = tm->simd_level;
    worker->may_bypass = !tm->guard && role != ROLE_DEVICE;
    if (seat != NO_SEAT)
        worker->queue = tm->policy.queue_of(tm->policy_state, seat);
    worker_update_mode(worker);
    worker->scope = &tm->root;
    lock_take(&tm->workers_lock);
    worker->next = tm->workers;
    tm->workers = worker;
    lock_give(&tm->workers_lock);
    return worker;
}

void worker_destroy(struct worker *worker) {
    for (struct scope *scope = worker->first_scope, *inner; scope; scope = inner) {
        inner = scope->inner;
        scope_destroy(scope);
        free(scope);
    }
    free(worker->workspace.memory);
    free(worker->item_slots.memory);
    free(worker);
}

void worker_check_stack(const struct worker *self) {
    if (self->role == ROLE_SPE && !thread_is_on_own_stack())
        body_has_jumped();
}

void worker_make_current(struct worker *worker) {
    current_worker = (struct current_worker){worker->tm->stamp, worker};
}

void worker_adopt(struct worker *worker) {
    lock_take(&worker->tm->workers_lock);
    for (struct worker *other = worker->tm->workers; other; other = other->next)
        if (other->identity == &current_worker)
            other->identity = NULL;
    worker->identity = &current_worker;
    worker->thread_id = gettid();
    lock_give(&worker->tm->workers_lock);
    worker_make_current(worker);
}

RARE struct worker *worker_find(TaskManager *tm) {
    if (forks_check_manager(tm) != CE_OK)
        return NULL;
    if (tm->machine.gpus > 0)
        exit_watch_thread();
    lock_take(&tm->workers_lock);
    struct worker *worker = tm->workers;
    while (worker && worker->identity != &current_worker)
        worker = worker->next;
    lock_give(&tm->workers_lock);

    if (!worker)
        biased_lock_share(&tm->root.lock);
    if (worker && worker->thread_id != gettid()) { /* the thread has the memory of one that has ended */
        worker->thread_id = gettid();
        worker->is_owed_failure = false;
    }
    if (worker)
        worker_make_current(worker->acting_as ? worker->acting_as : worker);
    else if ((worker = worker_create(tm, ROLE_GUEST, NO_SEAT, CE_PPE)))
        worker_adopt(worker);
    else
        return (void)error_no_memory(), NULL;
    return current_worker.worker;
}

struct inquiry {
    TaskManager *tm;
    bool is_ppe_stuck;
};

static bool is_stuck(pid_t thread, void *context) {
    const struct inquiry *inquiry = context;
    TaskManager *tm = inquiry->tm;
    bool is_stuck = inquiry->is_ppe_stuck && thread == tm->seated[SEAT_PPE]->thread_id;
    lock_take(&tm->workers_lock);
    for (const struct worker *worker = tm->workers; worker; worker = worker->next)
        is_stuck |= worker->thread_id == thread && idle_is_asleep(worker);
    lock_give(&tm->workers_lock);
    return is_stuck;
}

bool worker_others_may_act(TaskManager *tm, bool is_ppe_stuck) {
    return bystanders_may_act(is_stuck, &(struct inquiry){tm, is_ppe_stuck});
}

void worker_owe_failure(TaskManager *tm, pid_t party) {
    lock_take(&tm->workers_lock);
    for (struct worker *worker = tm->workers; worker; worker = worker->next)
        if (party ? worker->thread_id == party : worker->role == ROLE_PPE)
            worker->is_owed_failure = true;
    lock_give(&tm->workers_lock);
}
