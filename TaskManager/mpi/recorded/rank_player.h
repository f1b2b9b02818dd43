/* Holds one rank's plans, starts their runs, and carries their messages. Those have a link of their own, or a
 * command from rank 0 that has to wait could hold them up. Calls need the relay's lock. */
#ifndef MPI_RECORDED_RANK_PLAYER_H
#define MPI_RECORDED_RANK_PLAYER_H

#include "mpi/job.h"
#include "mpi/recorded/strand_set.h"

/* RECORD_RANK_PLAN has the packed plan after this, and RECORD_DROP has no more. */
struct rank_plan_record {
    _Alignas(8) uint32_t id; /* a small number, which is used again */
};

struct start_record {
    uint32_t id, sequence;
    bool inherits; /* the failures of the run before; false if rank 0 has listed what to skip */
    uint32_t change_count, skip_count;
    uint32_t nodes[]; /* those with new parameters, in order; and then those to skip */
};

/* To rank 0: RECORD_READY, RECORD_CASUALTY and RECORD_RUN_ENDED. */
struct run_report {
    uint32_t id, node;
    int64_t ordinal, work_ns;
    uint64_t tasks_run;
    ce_status status;
    char sentence[];
};

struct rank_player {
    /* On rank 0: takes a report. */
    void (*take_report)(struct rank_player *player, int rank, int kind, const struct run_report *report);
    /* On the others: where rank 0's bytes lie. */
    struct range (*locate)(struct rank_player *player, struct range range);
    struct relay *relay;
    struct transfers *run_transfers; /* NULL once MPI has ended */
    struct transfers *transfers;     /* the directory's */
    struct fifo plans;               /* by id: a pointer, or NULL */
    struct fifo tasks;               /* the descriptions for the next plan or run */
    struct fifo arriving;            /* messages whose bytes are on their way */
    struct fifo held;                /* runs that wait for bytes from the directory */
    size_t open_runs;
};

/* For a zeroed struct with `take_report` or `locate`. */
void rank_player_open(struct rank_player *player, struct relay *relay, struct mpi_job *job);

/* Once every plan has been dropped. */
void rank_player_close(struct rank_player *player);

/* Takes a task with rank 0's addresses. One that has a failure will fail with that in each run. */
void rank_player_add_task(struct rank_player *player, struct ce_task *task);

/* For RECORD_RANK_PLAN, RECORD_START_RUN and RECORD_DROP. The first two use the tasks added since the last.
 */
void rank_player_install(struct rank_player *player, uint32_t id, struct rank_plan *plan);
void rank_player_start_run(struct rank_player *player, const struct start_record *record);
void rank_player_drop(struct rank_player *player, uint32_t id);

/* Call it when this rank's copies have moved to other addresses. The player must be quiet. */
void rank_player_relocate(struct rank_player *player);

/* Looks for messages if it `listens`, and starts the runs whose bytes have come. False if there was no news.
 */
bool rank_player_step(struct rank_player *player, bool listens);

static inline bool rank_player_is_moving(const struct rank_player *player) {
    return player->run_transfers &&
           (!fifo_is_empty(&player->run_transfers->expected) || player->run_transfers->link->with_bulk);
}

static inline bool rank_player_is_quiet(const struct rank_player *player) {
    return player->open_runs == 0 && (!player->run_transfers || transfers_are_idle(player->run_transfers));
}

#endif
