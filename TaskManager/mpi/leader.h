/* Rank 0's side of a manager: the cluster that it gives the core. */
#ifndef MPI_LEADER_H
#define MPI_LEADER_H

#include "mpi/job.h"

/* Opens a manager on each other rank, and adds them to the machine. `options` is as the program gave it.
 * Sets ce_error if it fails, and leader_close follows either way. */
ce_status leader_open(struct mpi_job *job, struct machine *machine, const ce_options *options);
/* For when rank 0 has chosen the vectors, of those that all ranks have. */
void leader_set_width(struct leader *leader, int simd_bits);
void leader_close(struct leader *leader);

/* For when MPI ends while the manager is open. The other ranks drop their tasks. */
void leader_abandon(struct leader *leader, bool is_exiting);

#endif
