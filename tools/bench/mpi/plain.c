/* The stencil in MPI alone, with a process for each column: the floor. */
#include "common/support.h"
#include "entrant.h"

#include <mpi.h>

static Party party;

Party join_party(int workers) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &party.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &party.size);
    return party;
}

void leave_party(void) {
    MPI_Finalize();
}

static void exchange(const Stencil *stencil, int step) {
    MPI_Request requests[4];
    for (int side = 0; side < 2; side++) {
        int neighbour = neighbour_of(stencil, party.rank, 2 * side);
        int peer = neighbour == party.rank ? MPI_PROC_NULL : neighbour;
        MPI_Irecv(cell_at(stencil, step, neighbour), sizeof(cell), MPI_BYTE, peer, 0, MPI_COMM_WORLD,
                  &requests[2 * side]);
        MPI_Isend(cell_at(stencil, step, party.rank), sizeof(cell), MPI_BYTE, peer, 0, MPI_COMM_WORLD,
                  &requests[2 * side + 1]);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

double run_stencil(const Stencil *stencil) {
    require(stencil->width == party.size, "it needs a rank for each core");
    agree_on(0);
    double start = wall_seconds();
    for (int step = 0; step < stencil->steps; step++) {
        const cell *inputs[3];
        for (int i = 0; i < 3; i++)
            inputs[i] = cell_at(stencil, step - 1, neighbour_of(stencil, party.rank, i));
        advance_cell(cell_at(stencil, step, party.rank), inputs, step, stencil->work);
        exchange(stencil, step);
    }
    agree_on(0);
    return wall_seconds() - start;
}

double run_cholesky(const Matrix *a, bool timed_from_home) {
    require(false, "only the stencil is written in MPI alone");
    return 0;
}
