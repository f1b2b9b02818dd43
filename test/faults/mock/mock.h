/* The linker's --wrap sends this program's calls of the system to the mocks here. Other libraries, such as an
 * OpenCL driver, still reach the real functions. */
#ifndef TEST_FAULTS_MOCK_H
#define TEST_FAULTS_MOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Plan {
    int call;         /* the one that fails, from 1 */
    bool persists;    /* all later ones fail too */
    int repeats;      /* or only this many of the next */
    const char *only; /* the name of the calls that count; NULL for all */
} Plan;

void plan_failure(Plan next);

/* Ends the plan, and returns the name of the first call that failed, or NULL. */
const char *end_plan(void);

/* The name of the latest thing that was taken after `begin_ledger` and is still held, or NULL. */
void begin_ledger(void);
const char *end_ledger(void);

/* What the device pretends. */
typedef struct Disguise {
    bool lacks_fp64, has_own_memory, is_gpu;
    atomic_bool terminates_commands;
    const char *version;     /* CL_DEVICE_VERSION, or NULL for its own */
    bool follows_old_device; /* a GPU with OpenCL 1.1 is listed first */
    bool reports_shortages;  /* a command that fails says that a buffer could not be allocated */
    /* Each is 0 for its own. A launch or a buffer beyond these counts among the broken rules. */
    size_t most_storage_bytes;
    atomic_size_t most_kernel_items;
    atomic_int held_launch; /* that many launches from now, one lasts until end_hold */
} Disguise;

extern Disguise disguise;

extern atomic_int holds_begun;
void end_hold(void);

/* Reads into host memory that were queued, and that nothing has waited for. */
extern atomic_int unawaited_reads;

/* How often the library has broken a rule of OpenCL, such as that on a buffer in two queues. */
extern atomic_int broken_rules;

extern atomic_int live_kernels, buffers_filled;

/* ---- For the mocks ---- */

/* Counts a call, and tells whether it is to fail. */
bool call_fails(const char *name);
/* Whether a plan that persists has begun to fail. */
bool all_calls_fail(void);

/* Each taking needs its own giving back. Both ignore NULL, and the second also what it does not know. */
void *note_taken(void *thing, const char *name);
void note_given(const void *thing);

#define REAL(function) __real_##function
#define MOCK(type, function, ...)                                                                            \
    type REAL(function)(__VA_ARGS__);                                                                        \
    type __wrap_##function(__VA_ARGS__);                                                                     \
    type __wrap_##function(__VA_ARGS__)

#endif
