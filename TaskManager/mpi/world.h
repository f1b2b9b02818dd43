/* Starts and ends MPI, and sends each rank but 0 to its life as a follower. */
#ifndef MPI_WORLD_H
#define MPI_WORLD_H

#include "mpi/job.h"

/* Starts MPI at the first call, and on a rank other than 0 never returns. Sets ce_error if it fails. */
ce_status job_join(struct mpi_job **joined);

#endif
