/* What a backend gives the core: a description of its machine, and ways to move bytes and run bodies. */
#ifndef CORE_BACKEND_H
#define CORE_BACKEND_H

#include <ceria/ceria.h>
#include <ceria/task.h>
#include <stdatomic.h>

enum { INPUTS, OUTPUTS, LISTS };

struct entry_mode {
    bool is_remote;
    bool is_gathered; /* an input that a local store may read through its cache */
    /* The rest is for outputs. */
    bool overwrite;
    bool replaces_all; /* it has that promise, and its slices cover it */
    bool is_tangled; /* slices may coincide, or overlap, in other ways than along an axis without a stride */
    uint8_t reduction, type; /* a ce_reduction and a ce_type */
};

/* Some of the groups along an index space's outermost axis. With none, it stands for the whole task. */
struct piece {
    int64_t first, end;
};

#define WHOLE_TASK ((struct piece){0, 0})

/* A place in a device's memory. */
struct location {
    void *storage;
    size_t offset;
};

struct device_entry {
    struct location at; /* no storage if the entry is empty */
    size_t size;
    ce_slice slice;
    struct entry_mode mode;
};

/* How far a device's `run` got, which matters if it fails. */
struct attempt {
    bool has_begun;  /* some of the body is in the queue, so the task cannot start again */
    bool is_refused; /* the device cannot run it, however much memory is free */
};

/* A task as a device runs it. Its index space is not empty. */
struct device_call {
    const ce_definition *definition;
    ce_geometry_ geometry;
    bool is_grouped;
    int counts[LISTS];
    const struct device_entry *entries; /* the inputs, then the outputs */
    const int64_t *params;              /* each as an integer */
    const double *reals;                /* each as a double; NULL if they are those integers */
    int param_count;
    size_t local_bytes;
    int worker;
    /* On a device: the groups to run are from[axis] up to until[axis], and a failure is known by the ticket.
     */
    int64_t from[3], until[3];
    int ticket;
    struct attempt *attempt;
};

/* Why a body did not succeed. */
enum fault {
    FAULT_RETURNED,
    FAULT_NO_INPUT, /* these three: it asked for what the host had not declared */
    FAULT_NO_OUTPUT,
    FAULT_NO_LOCAL,
    FAULT_THREW,
    FAULT_DESCRIBED, /* by the calling thread's ce_error; the code is a ce_status */
};

/* What a body returned, and in which group if that is not 0. With any other fault, the code is not 0 either.
 */
struct outcome {
    int code;
    enum fault fault;
    int entry; /* the number of the input or output that it asked for */
    int64_t group[3];
    int ticket;
};

enum { MAX_MARKS = 32 };

enum device_lane { KERNEL_LANE, UPLOAD_LANE, DOWNLOAD_LANE, DEVICE_LANES };

/* A worker with a memory and a queue of its own. Calls come from the device's thread unless they say
 * otherwise, take effect in order without waiting for that, and set ce_error if they fail. */
struct device {
    const char *name;
    bool is_cpu;
    atomic_bool is_lost; /* its memory cannot be trusted, so `run` and `download` fail; any thread sets it */
    size_t max_group_items, max_local_bytes;
    size_t memory_bytes, max_storage_bytes;
    struct lane *lanes[DEVICE_LANES]; /* the core sets these, for the device's own times in a trace */
    /* Spent on building kernels so far, and a part of that in which no other thread ran. */
    int64_t build_ns, lone_build_ns;
    /* The core's, for core/exit.c. */
    struct worker *next_open;
    atomic_bool is_awaited;
    ce_status (*allocate)(struct device *device, size_t bytes, void **storage);
    void (*release)(struct device *device, void *storage);
    /* It may pass queued tasks, which must not use those bytes. `from` must stay until a later mark ends. */
    ce_status (*upload)(struct device *device, struct location to, const void *from, size_t bytes);
    /* Any one thread at a time, for bytes that no queued task writes. It has ended when it returns. */
    ce_status (*download)(struct device *device, void *to, struct location from, size_t bytes);
    ce_status (*copy)(struct device *device, struct location to, struct location from, size_t bytes);
    /* After a body has failed, those of other tickets do nothing until `restart`. */
    ce_status (*run)(struct device *device, const struct device_call *call);
    /* Queues mark number `mark`, below MAX_MARKS. If that fails, `poll` says so. */
    void (*mark)(struct device *device, int mark);
    /* Once *has_ended, `outcome` has the first failure before the mark. */
    ce_status (*poll)(struct device *device, int mark, bool *has_ended, struct outcome *outcome);
    /* Waits for the whole queue, forgets its marks and any failure, and frees the memory that it had set
     * aside. If that fails, `run` and `mark` try again first. */
    ce_status (*restart)(struct device *device);
    /* Any thread. Host memory that it moves faster, or NULL; and whether it freed such memory. */
    void *(*allocate_pinned)(struct device *device, size_t bytes);
    bool (*free_pinned)(struct device *device, void *address);
};

enum { MAX_DEVICES = 8 };

/* A backend leaves at zero what it does not have. */
struct machine {
    bool accepts_every_place;
    bool runs_in_stores; /* its SPEs are emulated processors, each awake whatever the host has */
    int spes, gpus;
    struct device *devices[MAX_DEVICES];
    struct cluster *cluster; /* the other ranks */
    int sharers;             /* the processes that divide this one's CPUs among them */
    int simd_bits;           /* the widest vectors that they all have */
    void *state;
    /* Called by an SPE's thread, to keep to its own place or to have all the opener's CPUs again. */
    void (*place_thread)(void *state, int spe, bool is_confined);
    /* Called by the PPE now and then, so that it shares its CPU only with the SPE that stands by. */
    void (*follow_ppe)(void *state);
    /* Called for large allocations, before their pages are touched. */
    void (*place_memory)(void *state, void *address, size_t bytes);
    /* A relative cost of moving work between two SPEs. */
    int (*distance)(void *state, int from, int to);
};

struct backend {
    int default_workers; /* 0 for one for each CPU */
    /* May be NULL. Comes first, with the options as given, to fill in the cluster and what depends on it. */
    ce_status (*join)(struct machine *machine, const ce_options *options);
    /* `options` has the environment and the defaults filled in. Sets ce_error if it fails. */
    ce_status (*open)(struct machine *machine, const ce_options *options);
    /* Follows every `join` or `open`, also one that failed. May be NULL. */
    void (*close)(struct machine *machine);
};

/* One of ce_backends(), or NULL. */
const struct backend *backend_named(const char *name);

#endif
