/* Tasks that commute on an output have no edges among them, and run one at a time as they become ready. */
#include "simulation.h"

static int by_address(const void *a, const void *b) {
    return ORDER(((const Lease *)a)->address, ((const Lease *)b)->address);
}

/* The address of the task's next commuting output from *at on, or false. */
static bool next_address(const Trace *trace, const Task *task, uint32_t *at, int64_t *address) {
    while (*at < task->term_words) {
        const int64_t *head = &trace->terms.at[task->first_term + *at];
        *at += 1 + (uint32_t)term_length(head);
        if (term_of(head) == TERM_OUT)
            *address = term_number(head, 0);
        if (term_of(head) == TERM_COMMUTE)
            return true;
    }
    return false;
}

void leases_open(Simulation *simulation) {
    const Trace *trace = simulation->graph->trace;
    for (uint32_t i = 0, at = 0; i < trace->tasks.count; i++, at = 0)
        for (int64_t address = 0; simulation->workload->work[i].commutes &&
                                  next_address(trace, &trace->tasks.at[i], &at, &address);)
            APPEND(simulation->leases, (Lease){.address = address});
    SORT(simulation->leases, by_address);
    uint32_t kept = 0;
    FOR_EACH (lease, simulation->leases)
        if (kept == 0 || lease->address != simulation->leases.at[kept - 1].address)
            simulation->leases.at[kept++] = *lease;
    simulation->leases.count = kept;
}

static Lease *next_lease(const Simulation *simulation, uint32_t index, uint32_t *at) {
    const Node *node = &simulation->graph->nodes.at[index];
    Lease wanted = {0};
    if (simulation->leases.count == 0 || node->kind != NODE_TASK ||
        !simulation->workload->work[node->task].commutes ||
        !next_address(simulation->graph->trace, task_of(simulation, node), at, &wanted.address))
        return NULL;
    return bsearch(&wanted, simulation->leases.at, simulation->leases.count, sizeof wanted, by_address);
}

bool leases_take(Simulation *simulation, uint32_t node) {
    uint32_t at = 0, again = 0;
    if (simulation->nodes[node].has_leases)
        return true;
    for (Lease *lease; (lease = next_lease(simulation, node, &at));)
        if (lease->is_held)
            return APPEND(lease->queue, node), false;
    for (Lease *lease; (lease = next_lease(simulation, node, &again));)
        lease->is_held = true;
    return simulation->nodes[node].has_leases = true;
}

void leases_give(Simulation *simulation, uint32_t node) {
    uint32_t at = 0, again = 0;
    for (Lease *lease; (lease = next_lease(simulation, node, &at));)
        lease->is_held = false;
    for (Lease *lease; (lease = next_lease(simulation, node, &again));)
        while (!lease->is_held && lease->first < lease->queue.count) {
            uint32_t waiting = lease->queue.at[lease->first++];
            if (leases_take(simulation, waiting))
                APPEND(simulation->released, waiting);
        }
}
