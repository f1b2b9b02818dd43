/* This process's part in an MPI job. Like MPI itself, it is one for the process and lasts until that ends. */
#ifndef MPI_JOB_H
#define MPI_JOB_H

#include "mpi/transfers.h"

struct mpi_job {
    int size;    /* 1 without a launcher, and then nothing else is set */
    int sharers; /* the ranks that may use this one's CPUs, itself included */
    struct link link;
    struct transfers transfers;
    struct leader *leader; /* on rank 0, while a manager is open */
};

/* Starts MPI at the first call, and on a rank other than 0 never returns. Sets ce_error if it fails. */
ce_status job_join(struct mpi_job **joined);

#endif
