/* Tasks that commute on an output run one at a time, as they become ready. */
#include "simulation.h"

/* Goes through those of a node. */
#define FOR_EACH_LEASE(lease, simulation, node)                                                              \
    for (uint32_t at_ = first_commuter(simulation, node); (lease = lease_at(simulation, node, at_)); at_++)

static uint32_t first_commuter(const Simulation *simulation, uint32_t index) {
    const Node *node = &simulation->graph->nodes.at[index];
    return simulation->workload->commuters.groups && node->kind == NODE_TASK
               ? simulation->workload->work[node->task].first_commuter
               : NONE;
}

static Lease *lease_at(const Simulation *simulation, uint32_t node, uint32_t at) {
    const Commuters *commuters = &simulation->workload->commuters;
    bool is_own =
        at < commuters->all.count && commuters->all.at[at].task == simulation->graph->nodes.at[node].task;
    return is_own ? &simulation->leases[commuters->all.at[at].group] : NULL;
}

bool leases_take(Simulation *simulation, uint32_t node) {
    Lease *lease;
    if (simulation->nodes[node].has_leases)
        return true;
    FOR_EACH_LEASE (lease, simulation, node)
        if (lease->is_held)
            return APPEND(lease->queue, node), false;
    FOR_EACH_LEASE (lease, simulation, node)
        lease->is_held = true;
    return simulation->nodes[node].has_leases = true;
}

void leases_give(Simulation *simulation, uint32_t node) {
    Lease *lease;
    FOR_EACH_LEASE (lease, simulation, node)
        lease->is_held = false;
    FOR_EACH_LEASE (lease, simulation, node)
        while (!lease->is_held && lease->first < lease->queue.count) {
            uint32_t waiting = lease->queue.at[lease->first++];
            if (leases_take(simulation, waiting))
                APPEND(simulation->released, waiting);
        }
}
