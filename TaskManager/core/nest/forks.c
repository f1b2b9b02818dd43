#include "core/nest/forks.h"

#include <stdlib.h>
#include <string.h>

enum { GAP_BYTES = 16 };

/* The parameters of a shared fork's task. */
enum { SLOT_PARAM, HOST_PARAM };

/* Outside a worker the alarm stays raised. */
__thread ce_forks_ ce_thread_forks_ = {.floor = UINTPTR_MAX};
_Thread_local struct forks *current_forks;

/* ---- The alarm ---- */

static void set_bounds(ce_forks_ *thread, uintptr_t limit, uintptr_t floor) {
    __atomic_store_n(&thread->limit, limit, __ATOMIC_RELAXED);
    __atomic_store_n(&thread->floor, floor, __ATOMIC_RELAXED);
}

/* A thread raises its own before it stops serving, so with the lock `armed` never points to one that has
 * ended. */
APART void forks_raise_alarm(struct forks *forks) {
    lock_take(&forks->lock);
    ce_forks_ *thread = atomic_load_explicit(&forks->armed, memory_order_relaxed);
    if (thread) {
        set_bounds(thread, 0, UINTPTR_MAX);
        atomic_store_explicit(&forks->armed, NULL, memory_order_release);
    }
    lock_give(&forks->lock);
}

void forks_lower_alarm(struct forks *forks) {
    if (!forks->slots.start)
        return;
    forks->shared_now = 0;
    lock_take(&forks->lock);
    set_bounds(&ce_thread_forks_, (uintptr_t)forks->slots.start + forks->slots.bytes - GAP_BYTES,
               stack_floor);
    atomic_store_explicit(&forks->armed, &ce_thread_forks_, memory_order_relaxed);
    lock_give(&forks->lock);
}

struct forks *forks_switch(struct forks *forks) {
    struct forks *before = current_forks;
    if (before == forks)
        return before;
    if (before) {
        /* Pairs with forks_raise_alarm, whose stores must not reach the thread's next forks. */
        if (atomic_load_explicit(&before->armed, memory_order_acquire))
            forks_raise_alarm(before);
        before->top = ce_thread_forks_.top;
    }
    ce_thread_forks_.top = forks ? forks->top : 0;
    current_forks = forks;
    return before;
}

void forks_forget(void) {
    current_forks = NULL;
    ce_thread_forks_ = (ce_forks_){.floor = UINTPTR_MAX};
}

/* ---- Slots ---- */

static uintptr_t end_of(const struct fork_slot *slot) {
    return (uintptr_t)slot + CE_SLOT_BYTES_(slot->function->parcel_bytes);
}

static void leave_gap(struct forks *forks) {
    ce_thread_forks_.top = forks->settled_top =
        forks->newest ? end_of(forks->newest) + GAP_BYTES : (uintptr_t)forks->slots.start;
}

void forks_settle(struct forks *forks) {
    if (forks->settled_top == ce_thread_forks_.top)
        return;
    for (uintptr_t at = forks->settled_top; at != ce_thread_forks_.top; at = end_of(forks->newest)) {
        struct fork_slot *slot = (struct fork_slot *)at;
        *slot = (struct fork_slot){slot->function, .older = forks->newest};
        if (forks->newest)
            forks->newest->newer = slot;
        forks->newest = slot;
        forks->next_to_share = forks->next_to_share ? forks->next_to_share : slot;
        forks->unshared++;
    }
    leave_gap(forks);
}

struct fork_slot *forks_push(struct forks *forks, ce_forkable_ *function, const void *parcel) {
    if (UNLIKELY(!forks->slots.start)) {
        if (forks->has_no_memory || (forks->has_no_memory = !stack_map(&forks->slots, FORK_SLOTS_BYTES)))
            return NULL;
        leave_gap(forks);
    }
    struct fork_slot *slot = (struct fork_slot *)ce_thread_forks_.top;
    uintptr_t end = (uintptr_t)slot + CE_SLOT_BYTES_(function->parcel_bytes);
    bool has_room = end + GAP_BYTES <= (uintptr_t)forks->slots.start + forks->slots.bytes;
    if (has_room) {
        slot->function = function;
        memcpy(slot->parcel, parcel, function->parcel_bytes);
        ce_thread_forks_.top = end;
    }
    forks_settle(forks);
    return has_room ? slot : NULL;
}

struct fork_slot *forks_find(const struct forks *forks, const ce_forkable_ *function, uintptr_t address) {
    struct fork_slot *slot = (struct fork_slot *)address;
    bool is_inside = address >= (uintptr_t)forks->slots.start && address < forks->settled_top;
    return is_inside && slot->function == function ? slot : NULL;
}

void forks_remove(struct forks *forks, struct fork_slot *slot) {
    ASSERT(slot->function && forks->settled_top == ce_thread_forks_.top);
    forks->unshared -= forks->next_to_share && slot >= forks->next_to_share;
    if (forks->next_to_share == slot)
        forks->next_to_share = slot->newer;
    if (slot->older)
        slot->older->newer = slot->newer;
    *(slot->newer ? &slot->newer->older : &forks->newest) = slot->older;
    slot->function = NULL;
    leave_gap(forks);
}

void forks_close(struct forks *forks) {
    stack_unmap(&forks->slots);
}

/* ---- Shared forks ---- */

static int run_fork(ce_call_ *call, const ce_buffer_ *inputs, const ce_buffer_ *outputs,
                    const int64_t *params, const uint32_t *counts) {
    struct fork_slot *slot = (struct fork_slot *)(uintptr_t)params[SLOT_PARAM];
    level_of(current_forks->spawner->scope)->host = (struct level *)(uintptr_t)params[HOST_PARAM];
    slot->function->run(slot->parcel);
    slot->has_result = true;
    return 0;
}

/* They live as long as the process, like the names of tasks, and a plug-in that is loaded again finds its
 * own. */
struct fork_definition {
    ce_definition definition;
    ce_identity_ identity;
    struct fork_definition *next;
    char name[];
};

/* A list that only grows needs no lock, which the child of fork(2) could find held. */
static _Atomic(struct fork_definition *) definitions;

/* NULL if memory runs out. */
RARE static const ce_definition *define(const char *name) {
    for (const struct fork_definition *known = definitions; known; known = known->next)
        if (strcmp(known->name, name) == 0)
            return &known->definition;
    struct fork_definition *fresh = malloc(sizeof *fresh + strlen(name) + 1);
    if (!fresh)
        return NULL;
    *fresh = (struct fork_definition){
        .definition = {.name = fresh->name, .identity = &fresh->identity, .is_host = true}};
    memcpy(fresh->name, name, strlen(name) + 1);
    for (int level = 0; level < CE_SIMD_LEVELS_; level++)
        fresh->definition.loops[level] = run_fork;
    while (!atomic_compare_exchange_weak(&definitions, &fresh->next, fresh)) {
    }
    return &fresh->definition;
}

/* The field is in a header that C++ includes too, so it cannot be _Atomic. */
static const ce_definition *definition_of(ce_forkable_ *function) {
    const ce_definition *definition = __atomic_load_n(&function->definition, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!definition) && (definition = define(function->name)))
        __atomic_store_n(&function->definition, definition, __ATOMIC_RELEASE);
    return definition;
}

static void pass_on(struct forks *forks) {
    forks->next_to_share = forks->next_to_share->newer;
    forks->unshared--;
}

struct ce_task *forks_share(struct forks *forks) {
    struct spawner *spawner = forks->spawner;
    struct scope *scope = spawner->scope;
    while (forks->next_to_share && (uintptr_t)forks->next_to_share < level_of(scope)->first_slot)
        pass_on(forks);
    struct fork_slot *slot = forks->next_to_share;
    const ce_definition *definition = slot ? definition_of(slot->function) : NULL;
    struct ce_task *task = definition ? task_create(&spawner->stock, scope, definition) : NULL;
    if (!task)
        return NULL;
    pass_on(forks);
    slot->task = task;
    task->params[SLOT_PARAM] = (intptr_t)slot;
    task->params[HOST_PARAM] = (intptr_t)level_host_of(scope);
    atomic_store_explicit(&task->state, TASK_LISTED, memory_order_release); /* or it would be put there */
    if (UNLIKELY(spawner->lane))
        lane_put_term(spawner->lane, TERM_FORK, NULL, 0);
    scope_admit(spawner, scope, task);
    if (atomic_load_explicit(&forks->host, memory_order_relaxed) != level_host_of(scope))
        atomic_store_explicit(&forks->host, level_host_of(scope), memory_order_relaxed);
    return task;
}

bool job_is_fork(const struct job *job) {
    const struct ce_task *task = (const struct ce_task *)job;
    return job->kind == JOB_PLAIN && task->definition && task->definition->loops[0] == run_fork;
}

bool job_is_fork_of(const struct job *job, const struct level *host) {
    return job_is_fork(job) && ((const struct ce_task *)job)->params[HOST_PARAM] == (intptr_t)host;
}
