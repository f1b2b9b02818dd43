/* Worker threads on the host's memory, placed with libnuma inside the opener's affinity mask. */
#include "core/backend.h"
#include "core/error.h"

#include <numa.h>
#include <numaif.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

struct placement {
    cpu_set_t allowed;
    bool has_nodes; /* false on one node, and where NUMA calls are denied */
    bool pins;      /* one worker for each CPU; otherwise the kernel chooses within a node */
    int standby;    /* the first SPE on the PPE's CPU */
    pthread_mutex_t mutex;
    struct spe {
        int cpu;
        pid_t thread; /* 0 until it has started */
    } spes[];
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
                placement->spes[chosen++].cpu = cpu;
        }
    }
    for (int spe = chosen; spe < spes; spe++)
        placement->spes[spe].cpu = placement->spes[spe - chosen].cpu;
}

/* Placement is a hint: where the system refuses it, a thread runs where it is. */
static void bind_thread(const struct placement *placement, const struct spe *spe) {
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET((size_t)cpu, &placement->allowed) &&
            (placement->pins ? cpu == spe->cpu : node_of(placement, cpu) == node_of(placement, spe->cpu)))
            CPU_SET((size_t)cpu, &set);
    if (spe->thread)
        sched_setaffinity(spe->thread, sizeof set, &set);
}

static void place_thread(void *state, int spe) {
    struct placement *placement = state;
    pthread_mutex_lock(&placement->mutex);
    placement->spes[spe].thread = gettid();
    bind_thread(placement, &placement->spes[spe]);
    pthread_mutex_unlock(&placement->mutex);
}

/* The program's thread is not ours to pin, and the kernel tends to wake it on its waker's CPU. So the SPE
 * of that CPU trades places with the one that stands by. */
static void follow_ppe(void *state) {
    struct placement *placement = state;
    struct spe *standby = &placement->spes[placement->standby];
    int cpu = sched_getcpu();
    for (struct spe *spe = placement->spes; standby->cpu != cpu && spe < standby; spe++) {
        if (spe->cpu != cpu)
            continue;
        pthread_mutex_lock(&placement->mutex);
        spe->cpu = standby->cpu;
        standby->cpu = cpu;
        bind_thread(placement, spe);
        bind_thread(placement, standby);
        pthread_mutex_unlock(&placement->mutex);
    }
}

/* Any worker may get any task, so large buffers are spread over the nodes. mbind, unlike
 * numa_interleave_memory, prints nothing when it is refused. */
static void place_memory(void *state, void *address, size_t bytes) {
    (void)state;
    mbind(address, bytes, MPOL_INTERLEAVE, numa_all_nodes_ptr->maskp, numa_all_nodes_ptr->size + 1, 0);
}

static int distance(void *state, int from, int to) {
    const struct placement *placement = state;
    return numa_distance(node_of(placement, placement->spes[from].cpu),
                         node_of(placement, placement->spes[to].cpu));
}

static ce_status spe_open(struct machine *machine, const ce_options *options) {
    machine->spes = options->workers;
    struct placement *placement = calloc(1, sizeof *placement + (size_t)machine->spes * sizeof(struct spe));
    machine->state = placement;
    if (!placement)
        return error_no_memory();
    pthread_mutex_init(&placement->mutex, NULL);
    if (sched_getaffinity(0, sizeof placement->allowed, &placement->allowed) != 0)
        return CE_OK;
    placement->has_nodes = numa_available() >= 0 && numa_max_node() > 0;
    placement->pins = machine->spes >= CPU_COUNT(&placement->allowed);
    choose_cpus(placement, machine->spes);
    placement->standby = CPU_COUNT(&placement->allowed) - 1;
    machine->place_thread = place_thread;
    if (placement->pins)
        machine->follow_ppe = follow_ppe;
    if (placement->has_nodes) {
        machine->place_memory = place_memory;
        machine->distance = distance;
    }
    return CE_OK;
}

static void spe_close(struct machine *machine) {
    struct placement *placement = machine->state;
    if (placement)
        pthread_mutex_destroy(&placement->mutex);
    free(placement);
}

const struct backend spe_backend = {.open = spe_open, .close = spe_close};
