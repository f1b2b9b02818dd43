/* What ranks say to each other. They all run one build, so structs travel as they are. */
#ifndef MPI_WIRE_RECORDS_H
#define MPI_WIRE_RECORDS_H

#include "containers/footprint.h"
#include "core/task/task.h"

enum record_kind {
    /* From rank 0. */
    RECORD_OPEN,        /* struct open_record */
    RECORD_WIDTH,       /* an int: the bits of the vectors that every rank is to use */
    RECORD_NAME,        /* struct name_record: the next task, counting from 0 */
    RECORD_SEND,        /* struct move_record */
    RECORD_EXPECT,      /* the same, for the rank at the other end */
    RECORD_RUN,         /* struct run_record */
    RECORD_FORGET,      /* struct range */
    RECORD_DESCRIPTION, /* struct run_record: a task of the next plan or run */
    RECORD_RANK_PLAN,   /* recorded/rank_player.h has these three */
    RECORD_START_RUN,
    RECORD_DROP,
    RECORD_CLOSE,   /* no body */
    RECORD_ABANDON, /* the same when the program ends first, so that tasks no longer matter */
    RECORD_TRACE,   /* no body; after a close */
    RECORD_QUIT,    /* no body */
    /* To rank 0. */
    RECORD_OPENED, /* struct opened_record */
    RECORD_ENDED,  /* struct ended_record */
    RECORD_CLOSED, /* no body */
    RECORD_LANE,   /* gather.c has these three */
    RECORD_EVENT,
    RECORD_TRACED,
    /* From any to any. */
    RECORD_BYTES,
    /* On the link of recorded runs. The first goes from any rank to any, and the others to rank 0. */
    RECORD_MESSAGE,
    RECORD_READY,
    RECORD_CASUALTY,
    RECORD_RUN_ENDED,
};

struct open_record {
    int workers, device_mib,
        rank_mib; /* 0 for the rank's own choice, and so for the strings if they are empty */
    bool traces;
    char policy[ERROR_BYTES], device[ERROR_BYTES];
};

struct rank_offer {
    int workers; /* how many tasks it runs at once */
    bool has_gpu;
    int mib; /* its limit, or 0 */
};

struct opened_record {
    ce_status status;
    struct rank_offer offer;
    int simd_bits;
    char sentence[ERROR_BYTES];
};

struct name_record {
    uint64_t fingerprint;           /* of the files that define it and its versions */
    const ce_definition *on_leader; /* by which the modes of outputs know a combiner */
    char name[];
};

/* Addresses are rank 0's. */
struct move_record {
    struct footprint footprint;
    int64_t peer;
    HTask subject;    /* for the trace */
    bool may_overlap; /* bytes that are still arriving, as it can where ranks evict */
};

/* Then come the entries, the parameters and, if it is annotated, the slices and the modes. */
struct run_record {
    HTask ticket; /* it means nothing on another rank */
    struct task_options options;
    struct piece piece;
    uint32_t name, counts[LISTS];
};

struct ended_record {
    struct ce_task *ticket;
    int64_t ns;
    ce_status status;
    _Alignas(8) char rest[]; /* the sentence, or a piece's copies of its reductions */
};

#endif
