/* For the peers, whose programs run on every rank. */
#include "entrant.h"

#include <mpi.h>

double agree_on(double value) {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Bcast(&value, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return value;
}
