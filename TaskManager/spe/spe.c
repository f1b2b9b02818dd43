/* Worker threads on the host's memory, placed with libnuma inside the opener's affinity mask. */
#include "core/backend.h"
#include "core/error.h"

#include <numa.h>
#include <numaif.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

struct placement {
    cpu_set_t allowed;
    bool has_nodes; /* false on one node, and where NUMA calls are denied */
    bool pins;      /* one worker for each CPU; otherwise the kernel chooses within a node */
    int cpus[];     /* by SPE */
};

static int node_of(const struct placement *placement, int cpu) {
    return placement->has_nodes ? numa_node_of_cpu(cpu) : 0;
}

/* The opener's node comes first, and its own CPU last: the last SPE is the one that stands in for it. */
static void choose_cpus(struct placement *placement, int spes) {
    int home = sched_getcpu(), chosen = 0;
    for (int pass = 0; pass < 3; pass++) {
        for (int cpu = 0; cpu < CPU_SETSIZE && chosen < spes; cpu++) {
            if (!CPU_ISSET((size_t)cpu, &placement->allowed))
                continue;
            int turn = cpu == home ? 2 : node_of(placement, cpu) == node_of(placement, home) ? 0 : 1;
            if (turn == pass)
                placement->cpus[chosen++] = cpu;
        }
    }
    for (int spe = chosen; spe < spes; spe++)
        placement->cpus[spe] = placement->cpus[spe - chosen];
}

/* Placement is a hint: where the system refuses it, a thread runs where it is. */
static void place_thread(void *state, int spe) {
    const struct placement *placement = state;
    int home = placement->cpus[spe];
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET((size_t)cpu, &placement->allowed) &&
            (placement->pins ? cpu == home : node_of(placement, cpu) == node_of(placement, home)))
            CPU_SET((size_t)cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
}

/* Any worker may get any task, so large buffers are spread over the nodes. mbind, unlike
 * numa_interleave_memory, prints nothing when it is refused. */
static void place_memory(void *state, void *address, size_t bytes) {
    (void)state;
    mbind(address, bytes, MPOL_INTERLEAVE, numa_all_nodes_ptr->maskp, numa_all_nodes_ptr->size + 1, 0);
}

static int distance(void *state, int from, int to) {
    const struct placement *placement = state;
    return numa_distance(node_of(placement, placement->cpus[from]), node_of(placement, placement->cpus[to]));
}

static ce_status spe_open(struct machine *machine, const ce_options *options) {
    machine->spes = options->workers;
    struct placement *placement = calloc(1, sizeof *placement + (size_t)machine->spes * sizeof(int));
    machine->state = placement;
    if (!placement)
        return error_no_memory();
    if (sched_getaffinity(0, sizeof placement->allowed, &placement->allowed) != 0)
        return CE_OK;
    placement->has_nodes = numa_available() >= 0 && numa_max_node() > 0;
    placement->pins = machine->spes >= CPU_COUNT(&placement->allowed);
    choose_cpus(placement, machine->spes);
    machine->place_thread = place_thread;
    if (placement->has_nodes) {
        machine->place_memory = place_memory;
        machine->distance = distance;
    }
    return CE_OK;
}

static void spe_close(struct machine *machine) {
    free(machine->state);
}

const struct backend spe_backend = {.open = spe_open, .close = spe_close};
