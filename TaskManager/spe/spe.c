/* Worker threads on the host's memory, placed with libnuma inside the opener's affinity mask. */
#include "core/api/backend.h"

#include <limits.h>
#include <numa.h>
#include <numaif.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_NODES = 1024, WORD_BITS = CHAR_BIT * sizeof(unsigned long) }; /* that Linux can be built for */

struct seating {
    cpu_set_t allowed;
    int nodes[CPU_SETSIZE];                          /* of each allowed CPU; 0 if nobody says */
    unsigned long spe_nodes[MOST_NODES / WORD_BITS]; /* a bit for each node that has an SPE */
    bool pins;                       /* one worker for each CPU; otherwise the kernel chooses within a node */
    struct spe *standby, *displaced; /* the first SPE on the PPE's CPU, and the one whose home that is */
    pthread_mutex_t mutex;
    struct spe {
        int home, cpu;
        pid_t thread; /* 0 until it has started */
        bool is_confined;
    } spes[];
};

static void find_nodes(struct seating *seating) {
    if (numa_available() < 0 || numa_max_node() == 0)
        return;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        int node = CPU_ISSET((size_t)cpu, &seating->allowed) ? numa_node_of_cpu(cpu) : 0;
        seating->nodes[cpu] = node > 0 && node < MOST_NODES ? node : 0;
    }
}

static int node_of(const struct seating *seating, int cpu) {
    return cpu >= 0 && cpu < CPU_SETSIZE ? seating->nodes[cpu] : 0;
}

/* The opener's node comes first, and its own CPU last: the last SPE is the one that stands in for it. */
static void choose_cpus(struct seating *seating, int spes) {
    int home = sched_getcpu(), chosen = 0;
    for (int pass = 0; pass < 3; pass++) {
        for (int cpu = 0; cpu < CPU_SETSIZE && chosen < spes; cpu++) {
            if (!CPU_ISSET((size_t)cpu, &seating->allowed))
                continue;
            int turn = cpu == home ? 2 : node_of(seating, cpu) == node_of(seating, home) ? 0 : 1;
            if (turn == pass)
                seating->spes[chosen++].home = cpu;
        }
    }
    for (int spe = 0; spe < spes; spe++)
        seating->spes[spe].cpu = seating->spes[spe].home =
            seating->spes[spe < chosen ? spe : spe - chosen].home;
}

/* True if the SPEs are on more than one node. */
static bool mark_nodes(struct seating *seating, int spes) {
    bool are_spread = false;
    for (int spe = 0; spe < spes; spe++) {
        int node = node_of(seating, seating->spes[spe].home);
        seating->spe_nodes[node / WORD_BITS] |= 1UL << node % WORD_BITS;
        are_spread |= node != node_of(seating, seating->spes[0].home);
    }
    return are_spread;
}

/* Placement is a hint: where the system refuses it, a thread runs where it is. */
static void bind_thread(const struct seating *seating, const struct spe *spe) {
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET((size_t)cpu, &seating->allowed) &&
            (seating->pins ? cpu == spe->cpu : node_of(seating, cpu) == node_of(seating, spe->cpu)))
            CPU_SET((size_t)cpu, &set);
    if (spe->thread)
        sched_setaffinity(spe->thread, sizeof set, &set);
}

static void place_thread(void *state, int spe, bool is_confined) {
    struct seating *seating = state;
    pthread_mutex_lock(&seating->mutex);
    seating->spes[spe].thread = gettid();
    seating->spes[spe].is_confined = is_confined;
    if (is_confined)
        bind_thread(seating, &seating->spes[spe]);
    else
        sched_setaffinity(0, sizeof seating->allowed, &seating->allowed);
    pthread_mutex_unlock(&seating->mutex);
}

static void move(const struct seating *seating, struct spe *spe, int cpu) {
    if (spe->cpu == cpu)
        return;
    spe->cpu = cpu;
    bind_thread(seating, spe);
    if (spe->thread && !spe->is_confined) /* it stays where it has been put, while nothing else runs there */
        sched_setaffinity(spe->thread, sizeof seating->allowed, &seating->allowed);
}

/* The program's thread is not ours to pin, and the kernel tends to wake it on its waker's CPU. So the SPE
 * of that CPU trades places with the one that stands by. The last to do so goes home, since the policy has
 * asked for the distances only once. */
static void follow_ppe(void *state) {
    struct seating *seating = state;
    struct spe *standby = seating->standby;
    int cpu = sched_getcpu();
    for (struct spe *spe = seating->spes; standby->cpu != cpu && spe <= standby; spe++) {
        if (spe->home != cpu)
            continue;
        pthread_mutex_lock(&seating->mutex);
        move(seating, seating->displaced, seating->displaced->home);
        move(seating, seating->displaced = spe, standby->home);
        move(seating, standby, cpu);
        pthread_mutex_unlock(&seating->mutex);
    }
}

/* Any worker may get any task, so large buffers are spread over their nodes. mbind, unlike
 * numa_interleave_memory, prints nothing when it is refused. It reads one bit fewer than it is told. */
static void place_memory(void *state, void *address, size_t bytes) {
    const struct seating *seating = state;
    mbind(address, bytes, MPOL_INTERLEAVE, seating->spe_nodes, MOST_NODES + 1, 0);
}

/* A range's policy would override one that the user has set, as with numactl --membind. */
static bool may_place_memory(void) {
    int policy = MPOL_DEFAULT;
    return get_mempolicy(&policy, NULL, 0, NULL, 0) == 0 && policy == MPOL_DEFAULT;
}

/* numa_distance gives 0 if it does not know. */
static int distance(void *state, int from, int to) {
    const struct seating *seating = state;
    int here = node_of(seating, seating->spes[from].home), there = node_of(seating, seating->spes[to].home);
    return here == there ? 0 : 1 + numa_distance(here, there);
}

static ce_status spe_open(struct machine *machine, const ce_options *options) {
    machine->spes = options->workers;
    struct seating *seating = calloc(1, sizeof *seating + (size_t)machine->spes * sizeof(struct spe));
    machine->affinity.state = seating;
    if (!seating)
        return error_no_memory();
    pthread_mutex_init(&seating->mutex, NULL);
    if (sched_getaffinity(0, sizeof seating->allowed, &seating->allowed) != 0)
        return CE_OK;
    find_nodes(seating);
    seating->pins = machine->spes >= CPU_COUNT(&seating->allowed);
    choose_cpus(seating, machine->spes);
    machine->affinity.place_thread = place_thread;
    if (seating->pins) {
        seating->standby = seating->displaced = &seating->spes[CPU_COUNT(&seating->allowed) - 1];
        machine->affinity.follow_ppe = follow_ppe;
    }
    if (mark_nodes(seating, machine->spes)) {
        machine->affinity.place_memory = may_place_memory() ? place_memory : NULL;
        machine->affinity.distance = distance;
    }
    return CE_OK;
}

static void spe_close(struct machine *machine) {
    struct seating *seating = machine->affinity.state;
    if (seating)
        pthread_mutex_destroy(&seating->mutex);
    free(seating);
}

const struct backend spe_backend = {.open = spe_open, .close = spe_close};
