#include "machine.h"

#include "faults/mock/mock.h"

#include <numaif.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_BINDINGS = 4096 };

atomic_int current_cpu;
unsigned long interleaved_nodes;

static Machine machine;
static atomic_int binding_count;
static _Atomic long bindings[MOST_BINDINGS]; /* a thread above its CPUs */

void describe_machine(Machine described) {
    machine = described;
    interleaved_nodes = 0;
    binding_count = 0;
    current_cpu = 0;
}

unsigned bound_cpus(void) {
    for (int i = binding_count; i-- > 0;)
        if (bindings[i] >> DESCRIBED_CPUS == gettid())
            return bindings[i] & ALL_CPUS;
    return 0;
}

MOCK(int, sched_setaffinity, pid_t thread, size_t bytes, const cpu_set_t *set) {
    if (!machine.nodes)
        return REAL(sched_setaffinity)(thread, bytes, set);
    long binding = (long)thread << DESCRIBED_CPUS;
    for (int cpu = 0; cpu < DESCRIBED_CPUS; cpu++)
        binding |= CPU_ISSET(cpu, set) << cpu;
    bindings[binding_count++ % MOST_BINDINGS] = binding;
    return 0;
}

MOCK(int, sched_getaffinity, pid_t thread, size_t bytes, cpu_set_t *set) {
    if (!machine.nodes)
        return REAL(sched_getaffinity)(thread, bytes, set);
    CPU_ZERO_S(bytes, set);
    for (int cpu = 0; cpu < DESCRIBED_CPUS; cpu++)
        if (machine.allowed >> cpu & 1)
            CPU_SET_S(cpu, bytes, set);
    return 0;
}

MOCK(int, sched_getcpu, void) {
    return machine.nodes ? current_cpu : REAL(sched_getcpu)();
}

MOCK(int, numa_available, void) {
    return machine.nodes ? 0 : REAL(numa_available)();
}

MOCK(int, numa_max_node, void) {
    return machine.nodes ? machine.nodes - 1 : REAL(numa_max_node)();
}

MOCK(int, numa_node_of_cpu, int cpu) {
    return machine.nodes ? cpu % machine.nodes : REAL(numa_node_of_cpu)(cpu);
}

MOCK(int, numa_distance, int from, int to) {
    if (!machine.nodes)
        return REAL(numa_distance)(from, to);
    return machine.hides_distances ? 0 : 10 + 10 * abs(from - to);
}

MOCK(long, get_mempolicy, int *policy, unsigned long *nodes, unsigned long bits, void *address,
     unsigned flags) {
    if (!machine.nodes)
        return REAL(get_mempolicy)(policy, nodes, bits, address, flags);
    *policy = machine.has_memory_policy ? MPOL_BIND : MPOL_DEFAULT;
    return 0;
}

/* The kernel gets the call too, and may refuse it. */
MOCK(long, mbind, void *address, unsigned long bytes, int policy, const unsigned long *nodes,
     unsigned long bits, unsigned flags) {
    interleaved_nodes = policy == MPOL_INTERLEAVE ? *nodes : 0;
    return REAL(mbind)(address, bytes, policy, nodes, bits, flags);
}
