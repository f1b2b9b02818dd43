#include "core/worker.h"

#include "core/manager.h"
#include "core/regions.h"
#include "os/memory.h"

#include <stdlib.h>

_Thread_local struct current_worker current_worker;

struct worker *worker_create(TaskManager *tm, enum role role, int seat, int place) {
    struct worker *worker = memory_allocate_zeroed(sizeof *worker);
    if (!worker)
        return NULL;
    worker->tm = tm;
    worker->role = role;
    worker->seat = seat;
    worker->place = place;
    worker->scope = &tm->root;
    lock_take(&tm->workers_lock);
    worker->next = tm->workers;
    tm->workers = worker;
    lock_give(&tm->workers_lock);
    return worker;
}

void worker_destroy(struct worker *worker) {
    regions_destroy_all(worker->spare_regions);
    free(worker->children.tasks);
    free(worker->workspace.memory);
    free(worker);
}

void worker_make_current(struct worker *worker) {
    current_worker = (struct current_worker){worker->tm, worker->tm->stamp, worker};
}

void worker_adopt(struct worker *worker) {
    lock_take(&worker->tm->workers_lock);
    for (struct worker *other = worker->tm->workers; other; other = other->next)
        if (other->identity == &current_worker)
            other->identity = NULL;
    worker->identity = &current_worker;
    lock_give(&worker->tm->workers_lock);
    worker_make_current(worker);
}

RARE struct worker *worker_find(TaskManager *tm) {
    lock_take(&tm->workers_lock);
    struct worker *worker = tm->workers;
    while (worker && worker->identity != &current_worker)
        worker = worker->next;
    lock_give(&tm->workers_lock);

    if (worker)
        worker_make_current(worker->acting_as ? worker->acting_as : worker);
    else if ((worker = worker_create(tm, ROLE_GUEST, NO_SEAT, CE_PPE)))
        worker_adopt(worker);
    else
        return (void)error_no_memory(), NULL;
    return current_worker.worker;
}
