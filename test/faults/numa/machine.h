/* A described machine, in place of what libnuma and the kernel say. CPU c is on node c % nodes, and the nodes
 * lie in a row. */
#ifndef TEST_FAULTS_NUMA_MACHINE_H
#define TEST_FAULTS_NUMA_MACHINE_H

#include <stdatomic.h>
#include <stdbool.h>

enum { DESCRIBED_CPUS = 8, ALL_CPUS = (1 << DESCRIBED_CPUS) - 1 };

typedef struct Machine {
    int nodes;        /* 0 for the real machine */
    unsigned allowed; /* a bit for each CPU */
    bool hides_distances, has_memory_policy;
} Machine;

void describe_machine(Machine described);

/* Where the program's thread is. */
extern atomic_int current_cpu;

/* A bit for each node in the latest mbind, and for each CPU that the calling thread is bound to. */
extern unsigned long interleaved_nodes;
unsigned bound_cpus(void);

#endif
