#include "mpi/wire/probe.h"

#include "mpi/wire/link.h"
#include "os/clock.h"
#include "tuning.h"

#include <ceria/task.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

/* The first of each also connects, or registers memory. */
enum { PINGS = 8, LOADS = 2 };

/* MPI's own wait would keep a CPU from the rank that it waits for. */
static void receive(MPI_Comm ranks, int from, char *bytes, size_t count) {
    MPI_Request request;
    MPI_Irecv(bytes, (int)count, MPI_BYTE, from, PROBE_TAG, ranks, &request);
    for (int has_come = false; MPI_Test(&request, &has_come, MPI_STATUS_IGNORE), !has_come;)
        sched_yield();
}

/* Rank 0 asks for `count` bytes some times, and returns the least that it has waited. They go to pages
 * that are new, as a task's mostly do, since a cache would flatter the link. */
static int64_t time_answers(MPI_Comm ranks, int rank, int other, char *room, size_t count, int times) {
    int64_t least_ns = INT64_MAX;
    for (char *place = room; times-- > 0; place += count) {
        int64_t start_ns = clock_ns();
        if (rank > 0)
            receive(ranks, other, place, 0);
        MPI_Send(place, rank > 0 ? (int)count : 0, MPI_BYTE, other, PROBE_TAG, ranks);
        if (rank == 0)
            receive(ranks, other, place, count);
        least_ns = ce_least_(least_ns, clock_ns() - start_ns);
    }
    return least_ns;
}

static struct link_speed time_link(MPI_Comm ranks, int rank, int other, char *room) {
    int64_t ping_ns = time_answers(ranks, rank, other, room, 0, PINGS);
    int64_t load_ns = time_answers(ranks, rank, other, room, LINK_PROBE_BYTES, LOADS);
    int64_t streaming_ns = load_ns - ce_least_(ping_ns, load_ns / 2);
    return (struct link_speed){ping_ns / 2,
                               fmax((double)streaming_ns / LINK_PROBE_BYTES, 1.0 / MAX_LINK_BYTES_PER_NS)};
}

struct link_speed *probe_links(MPI_Comm ranks) {
    int rank = 0, size = 0;
    MPI_Comm_rank(ranks, &rank);
    MPI_Comm_size(ranks, &size);
    char *room = or_fatal(memory_allocate_zeroed(LOADS * LINK_PROBE_BYTES));
    struct link_speed *speeds = rank == 0 ? or_fatal(calloc((size_t)size, sizeof *speeds)) : NULL;
    if (rank > 0)
        time_link(ranks, rank, 0, room);
    for (int other = 1; rank == 0 && other < size; other++) {
        madvise(room, LOADS * LINK_PROBE_BYTES, MADV_DONTNEED);
        struct link_speed speed = speeds[other] = time_link(ranks, rank, other, room);
        if (speed.latency_ns > speeds->latency_ns)
            speeds->latency_ns = speed.latency_ns;
        if (speed.ns_per_byte > speeds->ns_per_byte)
            speeds->ns_per_byte = speed.ns_per_byte;
    }
    free(room);
    return speeds;
}
