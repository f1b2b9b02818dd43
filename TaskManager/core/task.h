/* A task's record. A plain task with few buffers, parameters and successors needs nothing else. */
#ifndef CORE_TASK_H
#define CORE_TASK_H

#include "core/backend.h"
#include "core/identity.h"
#include "core/pool.h"
#include "core/range_map.h"
#include "core/tuning.h"
#include "os/cpu.h"
#include "policy/policy.h"

#include <sys/types.h>

struct worker;

enum job_kind {
    JOB_PLAIN, /* a task without details */
    JOB_DETAILED,
    JOB_JOIN, /* a task without a body, which stands for its predecessors */
    JOB_POST, /* a task whose body has run */
    JOB_PART, /* a share of an index space */
};

/* A job that is not pinned to a worker's seat has the seat of its feed. */
enum { ANY_SEAT = SEAT_FEED, ANY_SPE_SEAT = SEAT_SPE_FEED };
/* It counts as pinned, to a seat that is chosen when it is ready. */
enum { UNCHOSEN_SEAT = INT16_MAX };
/* The same for a task that any rank may run. */
enum { RELAY_SEAT = INT16_MAX - 1 };
/* A job's `place` for CE_RANK(0). */
enum { FIRST_RANK_PLACE = 4096 };
_Static_assert(ANY_SEAT == CE_ANY, "a task with the default place needs no placing");

/* What the queues hold. */
struct job {
    union {
        struct job *next;       /* in an inbox or a pool */
        struct worker *creator; /* before the spawn */
    };
    union {
        uint32_t edges;    /* before the spawn: unfinished predecessors */
        uint32_t sequence; /* after it: the order within the scope, which wraps */
    };
    union {
        int16_t place; /* before the spawn: what ce_set_cpu took */
        int16_t seat;
    };
    uint8_t kind;
    bool is_refused : 1;     /* the task's own description is at fault */
    bool is_skipped : 1;     /* so `skipped_name` counts */
    bool is_buried : 1;      /* a tombstone is about to take its place */
    uint8_t real_params : 5; /* a bit for each of the task's own `params` that holds a double */
};

static inline bool job_is_pinned(const struct job *job) {
    return job->seat >= SEAT_PPE;
}

/* A plain task that any CPU may run. */
static inline bool job_is_ordinary(const struct job *job) {
    return job->seat == ANY_SEAT && job->kind == JOB_PLAIN && !job->is_refused;
}

static inline bool comes_after(uint32_t sequence, uint32_t other) {
    return (int32_t)(sequence - other) > 0;
}

/* A task's `state`: these flags, under a count of successors. */
enum {
    TASK_ENDED = 1,    /* it takes no more successors */
    TASK_RELEASED = 2, /* its worker has let go, so the slot may be reused */
    TASK_WATCHED = 4,  /* a thread sleeps until it ends */
    TASK_LISTED = 8,   /* unspawned, but already in its scope's list because others wait for it */
    ONE_SUCCESSOR = 16,
};

/* `blockers` starts here, so that it cannot reach zero before the spawn. */
#define UNSPAWNED_BLOCKERS (UINT32_C(1) << 31)
#define UNSET_ENTRY (-1)

enum { INLINE_SUCCESSORS = 3, INLINE_INPUTS = 3, INLINE_OUTPUTS = 1, SUCCESSORS_PER_BLOCK = 14 };

/* Atomic only so that any thread may look, to prefetch; a task's `state` orders the real uses. */
typedef _Atomic(struct ce_task *) edge;

static inline struct ce_task *edge_target(const edge *slot) {
    return atomic_load_explicit(slot, memory_order_relaxed);
}

struct successor_block {
    struct successor_block *next;
    struct successor_block *last; /* kept in the first block */
    edge tasks[SUCCESSORS_PER_BLOCK];
};

struct ce_task {
    /* Workers write this line. */
    _Alignas(64) struct job job;
    _Atomic uint32_t state;
    _Atomic uint32_t blockers;
    _Atomic(struct failure *) failure; /* its own, or a predecessor's */
    edge successors[INLINE_SUCCESSORS];
    struct successor_block *more_successors;

    /* Workers only read these lines. */
    _Atomic uint64_t generation; /* a handle's value until the spawn, then one more, then two more */
    _Atomic(struct scope *) scope;
    const ce_definition *definition;
    struct details *details;
    uint32_t counts[LISTS];
    union {
        int64_t params[CE_STORED_PARAMS_];
        const char *skipped_name; /* once it has ended, its definition may be unloaded */
    };

    ce_buffer_ buffers[INLINE_INPUTS + INLINE_OUTPUTS];
};

_Static_assert(offsetof(struct ce_task, generation) == 64, "one line for what workers write");
_Static_assert(offsetof(struct ce_task, buffers) == 128, "two lines for a task without buffers");

/* A list that is long, or has slices or modes. */
struct list_details {
    ce_buffer_ *buffers;
    ce_slice *slices;
    struct entry_mode *modes;
    size_t capacity;
    uint32_t annotated; /* how many slices and modes are initialised */
};

/* How a task with UNCHOSEN_SEAT came by its seat. */
struct choice {
    uint64_t key; /* of its cost */
    int64_t busy_ns, started_ns;
    int64_t cpu_groups; /* of a split: those along the outermost axis, from 0, that stay on the CPU */
    int side;
    bool may_use_cpu, is_timed;
};

/* A task in a relay's hands. */
struct errand {
    int64_t started_ns, spent_ns; /* on this rank's workers */
    uint64_t mark;                /* of the bytes that it waits for */
    char *copies;                 /* of its reductions, for pieces on other ranks */
    HTask ticket;                 /* on another rank: rank 0's name for it */
    /* The rest is for rank 0. */
    uint64_t key; /* of its cost */
    int64_t units, guessed_ns, work_ns;
    int rank, pieces;
    uint32_t final_outputs; /* a bit for each that a wait is going to return as this task leaves it */
    int16_t home_seat;
    bool is_placed, needs_gpu, is_split;
    bool is_prepared; /* the host has its bytes */
};

/* What only some tasks need. The arrays outlive a task, so that the next one allocates nothing. */
struct details {
    struct block link;
    struct list_details lists[LISTS];
    int64_t *params; /* each as an integer, */
    double *reals;   /* and as a double */
    size_t param_capacity, real_capacity;
    struct part *parts;
    size_t part_capacity;
    HTask *predecessors; /* only with devices, to find what a wait covers */
    size_t predecessor_capacity;

    struct task_options {
        ce_geometry_ geometry;
        size_t local_bytes;
        void (*post)(void *argument);
        void *post_argument;
        uint32_t param_count;
        int priority;
        pid_t party; /* see worker_party */
        bool is_annotated, is_grouped, flips;
        /* Found at the spawn. */
        bool is_sliced, reduces, runs_in_store;
        uint8_t shared_axes; /* in a store: a bit for each axis along which groups must stay in one memory */
        bool has_choice;     /* `devices.choice` counts */
        bool is_relayed;     /* a relay has started it, and ends it */
        struct piece piece;  /* all that this rank runs of it */
    } options;

    /* Set only on backends with devices. */
    struct device_options {
        bool is_covered;
        bool may_go_early, is_early; /* into a device's queue, before the graph has released it */
        size_t predecessor_count;
        uint64_t claim;
        struct ce_task *next_to_cover;
        struct choice choice;
        uint32_t credits[MAX_DEVICES];
        struct errand errand;
    } devices;

    /* The threads that share an index space. */

    struct lock combining;
    _Alignas(64) _Atomic int crew;
};

static inline uint64_t task_generation(const struct ce_task *task) {
    return atomic_load_explicit(&task->generation, memory_order_relaxed);
}

static inline HTask task_handle(struct ce_task *task) {
    return (HTask){task, task_generation(task) & ~UINT64_C(1)};
}

static inline bool handle_is_unspawned(HTask t) {
    return t.slot && task_generation(t.slot) == t.generation;
}

static inline bool handle_is_live(HTask t) {
    return t.slot && task_generation(t.slot) - t.generation <= 1;
}

static inline bool task_is_spawned(const struct ce_task *task) {
    return task_generation(task) & 1;
}

static inline struct scope *task_scope(const struct ce_task *task) {
    return atomic_load_explicit(&task->scope, memory_order_relaxed);
}

/* Pairs with graph_end, so that whoever sees a task ended also sees what it wrote. */
static inline uint32_t task_state(const struct ce_task *task) {
    return atomic_load_explicit(&task->state, memory_order_acquire);
}

static inline struct failure *task_failure(const struct ce_task *task) {
    return atomic_load_explicit(&task->failure, memory_order_relaxed);
}

/* For a task that the caller is about to retire. */
static inline void task_prefetch(const struct ce_task *task) {
    cpu_prefetch_for_write(task);
    cpu_prefetch_for_write(&task->generation);
    cpu_prefetch_for_write(task->buffers);
}

static inline const char *task_name(const struct ce_task *task) {
    return task->definition ? identity_name(task->definition) : "(join)";
}

static inline bool task_is_host(const struct ce_task *task) {
    return task->definition && task->definition->is_host;
}

static inline const char *list_name(int list) {
    return list == INPUTS ? "input" : "output";
}

static inline uint32_t inline_capacity(int list) {
    return list == INPUTS ? INLINE_INPUTS : INLINE_OUTPUTS;
}

static inline ce_buffer_ *task_inline_buffers(struct ce_task *task, int list) {
    return task->buffers + (list == INPUTS ? 0 : INLINE_INPUTS);
}

static inline ce_buffer_ *task_buffers(struct ce_task *task, int list) {
    if (UNLIKELY(task->counts[list] > inline_capacity(list)))
        return task->details->lists[list].buffers;
    return task_inline_buffers(task, list);
}

/* Empty for an entry that was never set. */
static inline struct range buffer_range(ce_buffer_ buffer) {
    return range_of(buffer.base, buffer.size > 0 ? (size_t)buffer.size : 0);
}

static inline struct range task_range(struct ce_task *task, int list, uint32_t i) {
    return buffer_range(task_buffers(task, list)[i]);
}

static inline const int64_t *task_params(const struct ce_task *task) {
    return task->details && task->details->options.param_count ? task->details->params : task->params;
}

/* For a spawned task with details: the same as doubles, or NULL if all were set as integers. */
static inline const double *task_reals(const struct ce_task *task) {
    return task->details->options.param_count ? task->details->reals : NULL;
}

/* One parameter in both the forms that a body may ask for. */
struct param {
    int64_t integer;
    double real;
};

/* The integer is as C's cast gives it, but saturates, and is 0 for a NaN. */
struct param param_of_real(double real);

static inline struct param param_of_integer(int64_t integer) {
    return (struct param){integer, (double)integer};
}

/* One of those in the task's own record. */
static inline struct param task_stored_param(const struct ce_task *task, uint32_t i) {
    return task->job.real_params >> i & 1 ? param_of_real(ce_double_of_bits_(task->params[i]))
                                          : param_of_integer(task->params[i]);
}

static inline ce_slice task_slice(const struct ce_task *task, int list, uint32_t i) {
    bool has_one = task->details && i < task->details->lists[list].annotated;
    return has_one ? task->details->lists[list].slices[i] : (ce_slice){0};
}

static inline struct entry_mode task_entry_mode(const struct ce_task *task, int list, uint32_t i) {
    bool has_one = task->details && i < task->details->lists[list].annotated;
    return has_one ? task->details->lists[list].modes[i] : (struct entry_mode){0};
}

static inline struct entry_mode task_mode(const struct ce_task *task, uint32_t output) {
    return task_entry_mode(task, OUTPUTS, output);
}

static inline bool task_has_post(const struct ce_task *task) {
    return task->details && task->details->options.post;
}

/* How many entries, from the first, are flipped. */
static inline uint32_t task_flip_count(const struct ce_task *task) {
    if (!task->details || !task->details->options.flips)
        return 0;
    return task->counts[INPUTS] < task->counts[OUTPUTS] ? task->counts[INPUTS] : task->counts[OUTPUTS];
}

static inline int64_t geometry_groups(const ce_geometry_ *geometry) {
    return geometry->groups[0] * geometry->groups[1] * geometry->groups[2];
}

/* How many pieces the index space of a task with details can be cut into. */
static inline int64_t task_units(const struct ce_task *task) {
    const struct task_options *options = &task->details->options;
    int64_t units = geometry_groups(&options->geometry);
    for (int axis = 0; UNLIKELY(options->shared_axes) && units > 0 && axis < 3; axis++)
        units /= options->shared_axes & 1U << axis ? options->geometry.groups[axis] : 1;
    return units;
}

static inline int64_t task_groups_in(const struct ce_task *task, int64_t units) {
    const struct task_options *options = &task->details->options;
    return options->shared_axes && units ? geometry_groups(&options->geometry) / task_units(task) * units
                                         : units;
}

extern const ce_geometry_ single_index;

/* A new task in the calling thread's scope, or NULL if memory runs out. */
struct ce_task *task_create(struct worker *self, const ce_definition *definition);

/* Frees the slot, which makes every handle to it stale. */
void task_retire(struct worker *self, struct ce_task *task);

/* The same for a task without details, successors or a failure. */
void task_retire_bare(struct worker *self, struct ce_task *task);

/* Each of these adds what is missing, and returns NULL or false if memory runs out. */
struct details *task_details(struct worker *self, struct ce_task *task);
bool task_extend_list(struct worker *self, struct ce_task *task, int list, uint32_t count);
bool task_extend_params(struct worker *self, struct ce_task *task, uint32_t count);
/* Gives each entry of the list a slice and a mode. */
bool task_annotate(struct worker *self, struct ce_task *task, int list);

/* Notes who spawns the task, for failure.c. False if memory runs out. */
bool task_sign(struct worker *self, struct ce_task *task);

static inline pid_t task_party(const struct ce_task *task) {
    return task->details ? task->details->options.party : 0;
}

/* What a policy or a trace may know of the task. */
ce_job task_summary(struct ce_task *task);

/* For pool_visit. */
void details_destroy(void *block, void *context);

#endif
