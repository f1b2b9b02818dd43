/* Worker threads on the host's memory, placed with libnuma inside the opener's affinity mask. */
#include "core/backend.h"
#include "core/error.h"

#include <limits.h>
#include <numa.h>
#include <numaif.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_NODES = 1024, WORD_BITS = CHAR_BIT * sizeof(unsigned long) }; /* that Linux can be built for */

struct placement {
    cpu_set_t allowed;
    int nodes[CPU_SETSIZE];                          /* of each allowed CPU; 0 if nobody says */
    unsigned long spe_nodes[MOST_NODES / WORD_BITS]; /* a bit for each node that has an SPE */
    bool pins;                       /* one worker for each CPU; otherwise the kernel chooses within a node */
    struct spe *standby, *displaced; /* the first SPE on the PPE's CPU, and the one whose home that is */
    pthread_mutex_t mutex;
    struct spe {
        int home, cpu;
        pid_t thread; /* 0 while it is not confined */
    } spes[];
};

static void find_nodes(struct placement *placement) {
    if (numa_available() < 0 || numa_max_node() == 0)
        return;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        int node = CPU_ISSET((size_t)cpu, &placement->allowed) ? numa_node_of_cpu(cpu) : 0;
        placement->nodes[cpu] = node > 0 && node < MOST_NODES ? node : 0;
    }
}

static int node_of(const struct placement *placement, int cpu) {
    return cpu >= 0 && cpu < CPU_SETSIZE ? placement->nodes[cpu] : 0;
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
                placement->spes[chosen++].home = cpu;
        }
    }
    for (int spe = 0; spe < spes; spe++)
        placement->spes[spe].cpu = placement->spes[spe].home =
            placement->spes[spe < chosen ? spe : spe - chosen].home;
}

/* True if the SPEs are on more than one node. */
static bool mark_nodes(struct placement *placement, int spes) {
    bool are_spread = false;
    for (int spe = 0; spe < spes; spe++) {
        int node = node_of(placement, placement->spes[spe].home);
        placement->spe_nodes[node / WORD_BITS] |= 1UL << node % WORD_BITS;
        are_spread |= node != node_of(placement, placement->spes[0].home);
    }
    return are_spread;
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

static void place_thread(void *state, int spe, bool is_confined) {
    struct placement *placement = state;
    pthread_mutex_lock(&placement->mutex);
    placement->spes[spe].thread = is_confined ? gettid() : 0;
    if (is_confined)
        bind_thread(placement, &placement->spes[spe]);
    else
        sched_setaffinity(0, sizeof placement->allowed, &placement->allowed);
    pthread_mutex_unlock(&placement->mutex);
}

static void move(const struct placement *placement, struct spe *spe, int cpu) {
    if (spe->cpu == cpu)
        return;
    spe->cpu = cpu;
    bind_thread(placement, spe);
}

/* The program's thread is not ours to pin, and the kernel tends to wake it on its waker's CPU. So the SPE
 * of that CPU trades places with the one that stands by. The last to do so goes home, since the policy has
 * asked for the distances only once. */
static void follow_ppe(void *state) {
    struct placement *placement = state;
    struct spe *standby = placement->standby;
    int cpu = sched_getcpu();
    for (struct spe *spe = placement->spes; standby->cpu != cpu && spe <= standby; spe++) {
        if (spe->home != cpu)
            continue;
        pthread_mutex_lock(&placement->mutex);
        move(placement, placement->displaced, placement->displaced->home);
        move(placement, placement->displaced = spe, standby->home);
        move(placement, standby, cpu);
        pthread_mutex_unlock(&placement->mutex);
    }
}

/* Any worker may get any task, so large buffers are spread over their nodes. mbind, unlike
 * numa_interleave_memory, prints nothing when it is refused. It reads one bit fewer than it is told. */
static void place_memory(void *state, void *address, size_t bytes) {
    const struct placement *placement = state;
    mbind(address, bytes, MPOL_INTERLEAVE, placement->spe_nodes, MOST_NODES + 1, 0);
}

/* A range's policy would override one that the user has set, as with numactl --membind. */
static bool may_place_memory(void) {
    int policy = MPOL_DEFAULT;
    return get_mempolicy(&policy, NULL, 0, NULL, 0) == 0 && policy == MPOL_DEFAULT;
}

/* numa_distance gives 0 if it does not know. */
static int distance(void *state, int from, int to) {
    const struct placement *placement = state;
    int here = node_of(placement, placement->spes[from].home),
        there = node_of(placement, placement->spes[to].home);
    return here == there ? 0 : 1 + numa_distance(here, there);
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
    find_nodes(placement);
    placement->pins = machine->spes >= CPU_COUNT(&placement->allowed);
    choose_cpus(placement, machine->spes);
    machine->place_thread = place_thread;
    if (placement->pins) {
        placement->standby = placement->displaced = &placement->spes[CPU_COUNT(&placement->allowed) - 1];
        machine->follow_ppe = follow_ppe;
    }
    if (mark_nodes(placement, machine->spes)) {
        machine->place_memory = may_place_memory() ? place_memory : NULL;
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
