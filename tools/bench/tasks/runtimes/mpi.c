/* The shapes in MPI alone, with a process for each column. The program starts its own job, in which rank 0
 * runs the harness, and the others repeat what it tells them. */
#include "harness/harness.h"

#include <err.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_PARTNERS = 8, ROWS_OF_CELLS = 2, STOP = -1 };

/* What this rank exchanges before it runs its node of one row. */
typedef struct exchange {
    int source_count, target_count;
    int sources[MOST_PARTNERS], targets[MOST_PARTNERS];
} exchange;

static int rank;
static exchange *exchanges;

static void add_partner(int *partners, int *count, int column) {
    require(*count < MOST_PARTNERS, "a node has too many parents");
    partners[(*count)++] = column;
}

static void find_partners(void) {
    exchanges = allocate((size_t)graph.rows, sizeof *exchanges);
    node inputs[MOST_WORKERS];
    FOR_EACH_NODE (n) {
        exchange *row = &exchanges[n.row];
        for (int i = 0, count = list_inputs(n, inputs); i < count; i++) {
            if (n.column == rank && inputs[i].column != rank)
                add_partner(row->sources, &row->source_count, inputs[i].column);
            if (n.column != rank && inputs[i].column == rank)
                add_partner(row->targets, &row->target_count, n.column);
        }
    }
}

static void run_column(void) {
    for (int row = 0; row < graph.rows; row++) {
        const exchange *with = &exchanges[row];
        MPI_Request requests[2 * MOST_PARTNERS];
        int count = 0;
        for (int i = 0; i < with->source_count; i++)
            MPI_Irecv(cell_of((node){row - 1, with->sources[i]}), sizeof(cell), MPI_BYTE, with->sources[i], 0,
                      MPI_COMM_WORLD, &requests[count++]);
        for (int i = 0; i < with->target_count; i++)
            MPI_Isend(cell_of((node){row - 1, rank}), sizeof(cell), MPI_BYTE, with->targets[i], 0,
                      MPI_COMM_WORLD, &requests[count++]);
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
        run_node((node){row, rank});
    }
    for (int row = 0; row < ROWS_OF_CELLS; row++)
        MPI_Gather(rank == 0 ? MPI_IN_PLACE : cell_of((node){row, rank}), sizeof(cell), MPI_BYTE,
                   cell_of((node){row, 0}), sizeof(cell), MPI_BYTE, 0, MPI_COMM_WORLD);
}

/* Rank 0's `work`, which is false for STOP. */
static bool agree_on_work(void) {
    MPI_Bcast(&graph.work, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    return graph.work != STOP;
}

static void run_graph(void) {
    agree_on_work();
    run_column();
}

/* The job keeps to shared memory and the loopback interface, as under test/mpi/loopback.sh. */
static void keep_job_local(void) {
    static const char *const settings[][2] = {{"OMPI_MCA_plm", "isolated"},
                                              {"OMPI_MCA_pml", "ob1"},
                                              {"OMPI_MCA_osc", "sm"},
                                              {"OMPI_MCA_btl", "self,vader"},
                                              {"OMPI_MCA_oob_tcp_if_include", "lo"},
                                              {"PMIX_MCA_ptl_base_if_include", "lo"},
                                              {"HWLOC_COMPONENTS", "-gl,-opencl"},
                                              {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                              {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        setenv(settings[i][0], settings[i][1], true);
}

static _Noreturn void start_job(int ranks) {
    enum { OWN_WORDS = 8, MOST_WORDS = 32 };
    char hosts[32], count[16];
    snprintf(hosts, sizeof hosts, "localhost:%d", ranks);
    snprintf(count, sizeof count, "%d", ranks);
    const char *words[MOST_WORDS] = {"mpirun",    "--host",  hosts, "-np", count, "--use-hwthread-cpus",
                                     "--bind-to", "hwthread"};
    for (int i = 0; command_line[i]; i++)
        words[OWN_WORDS + i] = command_line[i];
    keep_job_local();
    execvp(words[0], (char *const *)(void *)words);
    err(UNSUPPORTED_STATUS, "mpirun");
}

static void start(const request *r) {
    if (r->what->kind != GRAPH_METG)
        exit(UNSUPPORTED_STATUS);
    if (!getenv("OMPI_COMM_WORLD_RANK"))
        start_job(graph.width);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    find_partners();
    if (rank == 0)
        return;
    for (; agree_on_work(); reset_graph())
        run_column();
    MPI_Finalize();
    exit(EXIT_SUCCESS);
}

static void stop(void) {
    graph.work = STOP;
    agree_on_work();
    MPI_Finalize();
}

static const form forms[] = {{"exchange", BUILT_ONCE, .run_graph = run_graph}, {0}};

const bench_runtime runtime = {start, stop, forms, (const char *const[]){"", NULL}, NULL};
