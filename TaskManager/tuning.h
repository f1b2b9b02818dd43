/* Every limit and tuning constant of the runtime, each with its trade-off. */
#ifndef TUNING_H
#define TUNING_H

#include <stdint.h>

/* Two lines, because processors fetch them in pairs. */
#define FALSE_SHARING_BYTES 128

/* ---- Limits that the manual states ---- */

#define MAX_WORKERS 1024
#define MAX_LIST_LENGTH (1 << 24)
#define MAX_INDICES (INT64_C(1) << 62)
/* In a task with more, commuting updates and reductions are ordinary outputs: each is compared with each
 * input. */
#define MAX_MEMBER_ENTRIES 64
#define CPU_MAX_GROUP_ITEMS 4096
#define CPU_MAX_LOCAL_BYTES ((size_t)64 << 20)

#define DEFAULT_STORE_KIB 256
#define MIN_STORE_KIB 16
#define MAX_STORE_KIB 65536
/* What ce_set_local must leave of a local store, for a few small entries. */
#define STORE_RESERVE_BYTES 4096

/* ---- Pending tasks ---- */

/* A larger window shows more of the graph to the workers; a smaller one stays in the cache. */
#define MIN_WINDOW 16384
#define WINDOW_PER_WORKER 1024
/* Spawns between two sweeps for ended tasks: fewer keep the slots in the cache, more cost less. */
#define SWEEP_INTERVAL 128
/* Tasks to fetch ahead in a sweep: enough to hide a miss in another core's cache. */
#define PREFETCH_DISTANCE 8
/* A full window in which nothing ends for this long grows, in case a task waits for the spawner. Each
 * growth adds this much patience, so memory grows with the square root of a slow task's time. */
#define WINDOW_PATIENCE_NS 50000000
/* Byte ranges that a scope tracks before it first forgets those whose tasks have ended. */
#define MIN_RANGES_TO_PRUNE 2048
/* The same in a trace, which loses the edges from those tasks. */
#define MAX_TRACED_RANGES 262144
/* A trace sums up a longer run of one task's DMA calls. Each that it keeps takes 140 bytes. */
#define MAX_DETAILED_DMA_CALLS 64
/* A trace with more tasks or edges gets no arrows, which take 190 bytes each, and a table at the close. */
#define MAX_SURVEYED 100000
/* How often a trace's file is brought up to date during the run, for how long at a time, and the part of a
 * CPU that this may take. More would keep up with smaller tasks, and disturb the run more. */
#define PREVIEW_PERIOD_NS 20000000
#define PREVIEW_SHIFT_NS 1000000
#define PREVIEW_CPU_PART 50
/* A read of more regions is recorded in blocks, at the cost of about this many edges. */
#define MAX_READ_REGIONS 32
/* A write that overlaps more patches cuts itself out of the rest, which spares later writes their edges. A
 * halo in three dimensions, which should stay whole, overlaps 27. */
#define MAX_UNCUT_PATCHES 32

/* A cohort keeps a few bytes for each member that it has had, and the next one commutes only among itself. */
#define MAX_COHORT_MEMBERS 65536

/* A cohort's copy of a reduction is new memory, so it costs page faults besides the merging. */
#define COHORT_COPY_BYTES_PER_NS 2
#define MIN_COSTLY_COHORT_COPY_BYTES (64 << 10)

/* ---- Failures ---- */

/* Failed and skipped tasks that keep their records, of about a kilobyte, while no wait has reported them. */
#define MAX_UNREPORTED_TASKS 4096
/* Those whose sentences stay for later waits on them. */
#define KEPT_SENTENCES 1024
/* Words of 64 outcomes that stay likewise. Each has a failure, and takes 16 bytes. */
#define MAX_HISTORY_WORDS 32768

/* ---- Idle threads ---- */

/* Looking for work before sleeping: longer hides the 50 us of a wake-up, shorter saves power. */
#define DEFAULT_SPIN_US 200
#define MAX_SPIN_US 1000000
/* After this much of it a thread offers its CPU to others. */
#define SPIN_POLITELY_NS 30000
/* A waiter that sees work it may not run gives its CPU to a worker after this long. */
#define LEND_CPU_NS 4000
/* A standby worker looks this often for work that nobody starts: the worst delay of a ready task. */
#define WATCH_TICK_NS 1000000
/* A worker that has run the program's own code goes back to its CPU, and blocks signals, after this much
 * sleep. */
#define UNCONFINED_SLEEP_NS 10000000
/* A wait sleeps this long before it searches the graph for a cycle or an unspawned task. */
#define DEADLOCK_CHECK_NS 250000000
/* While other threads of the program are busy, one may yet spawn what is missing. Blocked mailboxes give them
 * this long. A task whose creator has ended is less likely to be spawned, and gets this fraction of that. */
#define DEFAULT_PATIENCE_MS 10000
#define ORPHAN_PATIENCE_DIVISOR 5
/* A guest runs the PPE's jobs once they have waited this long with the opener and every worker asleep; or in
 * any case, the second. Sooner would more often take them from an opener that was about to wait. */
#define IDLE_OPENER_PATIENCE_NS 250000000
#define BUSY_OPENER_PATIENCE_NS INT64_C(3000000000)
/* Guests, and host tasks that wait, look for stranded work between naps, which double from the first to the
 * second. */
#define FIRST_WAITER_NAP_NS 1000000
#define LONGEST_WAITER_NAP_NS 64000000

/* A search that lasts this long is made known, so that pushes wake no sleeper. */
#define ANNOUNCE_SEARCH_NS 1500

/* A body is tiny if it is shorter than the cache misses of moving its task, counted within these bounds.
 * A thief that gets one leaves the workers alone for a while, the longer the more thieves there are. */
#define MIN_WORTHWHILE_BODY_NS 100
#define MAX_WORTHWHILE_BODY_NS 600
#define MIN_STEAL_PAUSE_NS 1000
#define STEAL_PAUSE_PER_WORKER_NS 8000
#define MAX_STEAL_PAUSE_NS 100000
/* Between two visits to a busy spawner: longer costs it fewer misses, and starts its tasks later. */
#define MIN_FEED_INTERVAL_NS 500
#define MAX_FEED_INTERVAL_NS 16000
/* A worker that runs tiny tasks in order stays this many behind the spawner, by pausing this long. */
#define MIN_SPAWNER_LEAD 96
#define DISTANCE_CHECK_INTERVAL 64
/* It fetches the task this many ahead. */
#define READ_AHEAD_DISTANCE 16
#define SPAWNER_HEAD_START_NS 8000
/* Idle threads look this often for a job that was dealt to a thread without a CPU. */
#define RESCUE_INTERVAL_NS 20000
/* Timing a body costs four clock reads, so a thief that does well times one steal in this many. */
#define STEALS_PER_SAMPLE 8
/* Larger batches cost the spawner fewer cache misses, and start their last task later. */
#define MAX_STEAL_BATCH 256

/* ---- Nesting ---- */

/* Other tasks' pinned children that a waiting thread may pile on its stack before it keeps to its own
 * children. */
#define MAX_UNRELATED_FRAMES 32
/* Asking for the stack's size is slow, so this much of it goes unchecked. */
#define UNCHECKED_STACK_BYTES ((size_t)16 << 10)
/* Added stacks may add up to this fraction of the machine's memory. Half of each stays
 * untouched. */
#define STACKS_MEMORY_DIVISOR 2
/* A worker's stack is as large as `ulimit -s` says, but at least the first, and the second for "unlimited".
 */
#define WORKER_STACK_BYTES ((size_t)32 << 20)
#define UNLIMITED_STACK_BYTES ((size_t)1 << 30)

/* ---- Forks ---- */

/* A worker's room for pending forks, which takes memory only as it is used. Further ones are not shared. */
#define FORK_SLOTS_BYTES ((size_t)64 << 20)
/* A worker may share one fork for each such time, less the second for each that was not done by its join.
 * Shorter feeds idle threads sooner, and slows a worker with tiny forks more. */
#define SHARED_FORK_NS 1000
#define AWAITED_FORK_NS 4000
/* It may save up this much time, and be left alone for that much. */
#define MAX_SHARING_CREDIT_NS 64000
#define MAX_SHARING_DEBT_NS 8000
/* Forks in a row that it shares when it has been asked once. */
#define SHARED_FORKS_A_WORKER 2

/* ---- Bringing a wait's tasks forward ---- */

/* It means a look at every pending task. So a thread that leaves tasks to the workers first waits this long,
 * and this much more for each; and then longer by this factor before each further look. */
#define FORWARD_AFTER_NS 100000
#define FORWARD_AFTER_TASK_NS 1000
#define FORWARD_DELAY_FACTOR 4
/* One that runs them itself looks at once, if there are this many, but at no more than this many for each
 * spawn. */
#define MIN_TASKS_TO_FORWARD 16
#define FORWARD_LOOKS_A_SPAWN 2

/* ---- Index spaces ---- */

/* A part that has this much work left is opened to other threads. Sooner balances better, but moves data
 * out of the cache that will want it in the next launch. */
#define OPEN_PART_NS 20000
/* The same while no other part has ended. Even parts then end together without the misses of sharing, but
 * help for an uneven one comes a claim later. */
#define BUSY_OPEN_PART_NS 200000
/* A part with fewer indices is opened before the first is timed, since each may be long. */
#define FEW_UNITS 32
/* The least work worth one claim of indices. */
#define MIN_CLAIM_NS 2000
/* Claims of cheap indices start at multiples of this, so that vectors stay aligned. */
#define CLAIM_ALIGNMENT 64
/* A part of an index space that takes less is not worth a second core. */
#define WORTHWHILE_PART_NS 500
/* Kinds of task for which the manager remembers whether their launches were worth dividing. */
#define TINY_LAUNCH_SLOTS 61
/* The terms in one block of a float sum. Fewer round less, and each block costs a pass over all the sums. */
#define MIN_BLOCK_TERMS 8192
#define BLOCK_TERMS_PER_SUM 1
#define MAX_BLOCK_TERMS (1 << 22)
/* A scalar that is spread for a vector loop fills up to this many bytes. Fewer restart the loop more often,
 * and more take longer to fill; so a row has at least this many strips, and a short one spreads nothing. */
#define MAX_SPREAD_BYTES 4096
#define STRIPS_PER_ROW 32
#define MIN_SPREAD_ROW 128
/* Nor does a float sum with fewer units in a block, since a few of its lanes might get them all. */
#define MIN_SPREAD_BLOCK 256
/* How fast a reduction's copy is filled and merged, roughly. Only one that takes this long limits the
 * threads. */
#define COPY_BYTES_PER_NS 8
#define MIN_COSTLY_COPY_NS 2000
/* A thread's first claim on a costly reduction is this fraction of a part, so that helpers come early. */
#define COSTLY_FIRST_CLAIM_DIVISOR 256
/* Each thread that merges copies has about this many of their bytes. It takes an output in steps that stay in
 * its cache. */
#define BYTES_PER_MERGER ((size_t)256 << 10)
#define MERGED_BYTES_AT_ONCE 8192
/* The sets of copies that a manager keeps. Launches that reduce at once beyond that allocate their own. */
#define SPARE_COPIES 4
/* The shares of a repeatable reduction bound its threads, and each costs a copy. Large copies leave fewer:
 * those that the work pays for, and that this time does, and the least. */
#define SHARES 64
#define SHARES_OF_LONG_LAUNCH 256
#define LONG_LAUNCH_NS (1 << 22)
#define CHEAP_SHARES_NS 100000
#define MIN_SHARES 4
#define MAX_BYTES_OF_SHARES (INT64_C(256) << 20)
/* A worker keeps a workspace up to this size for its next task. */
#define MAX_KEPT_WORKSPACE_BYTES ((size_t)16 << 20)

/* ---- Recorded graphs ---- */

#define MAX_RECORDED_TASKS (1 << 26)
/* A graph of fewer single tasks is spawned task by task. */
#define MIN_PLAYED_TASKS 8
/* So is one of fewer tasks on a device, where tasks overlap with transfers and with each other best that way.
 */
#define MIN_ROUTINE_TASKS 4
/* A device captures at least so many tasks together, since a replay costs as much as a launch or two. Making
 * a capture costs about what it saves in this many runs. */
#define MIN_CAPTURED_TASKS 3
#define RUNS_TO_PAY_FOR_CAPTURE 16
/* Runs that may overlap. More keep the workers busier, and put off a change of plan. */
#define MAX_OPEN_RUNS 6
/* A strand that waits for another gives up its thread after this long, which costs microseconds to undo; or
 * sooner if other jobs are waiting, for which it looks this often. */
#define STRAND_SPIN_NS 20000
#define STRAND_CHECK_NS 2000
/* The look for ready steps that a stalled strand holds up comes once a tick, and this much later for each
 * step that it must read. */
#define VIGIL_NS_A_STEP 100
/* The parts of a larger reduction are not bound to workers, since one would merge them all. */
#define MAX_STRAND_REDUCTION_BYTES 2048
/* Tasks that take longer on average are not bound to workers, since balance then counts for more. */
#define LONG_STEP_NS 150000
/* Rough figures: the cache misses in a task's time on several cores, and the cost of queuing one alone, for
 * each doubling of the workers. */
#define STEP_MISSES_NS 300
#define LONE_STEP_NS 1000
/* The tasks of a run are timed this seldom, which costs about a percent. */
#define PERIOD_NS 1000000
#define PERIOD_NS_A_STEP 500
/* A plan gives way to one that should save this fraction of a run. */
#define LAYOUT_GAIN_DIVISOR 8

/* ---- Devices ---- */

/* Tasks in a device's queue, and in a batch of it. A mark costs about as much as a launch, and a task ends
 * only with its batch. */
#define MAX_FLIGHTS 1024
#define TASKS_PER_MARK 128
/* A kernel gets a stream of its own if it has too few items to fill a device, and lasts long enough to pay
 * for a mark, and for the trip to the host where two streams meet. */
#define MAX_SIDE_BY_SIDE_ITEMS 32768
#define MIN_SIDE_BY_SIDE_NS 100000
#define MIN_SIDE_BY_SIDE_NS_ON_CPU 2000000
/* A shorter transfer gains less by overlapping than it costs to join two streams. An idle device has nothing
 * to overlap, but the next upload must not be kept waiting for long. */
#define MIN_OVERLAPPED_BYTES ((size_t)128 << 10)
#define MIN_OVERLAPPED_BYTES_WHEN_IDLE ((size_t)8 << 20)
/* Uploads for tasks that are still waiting. More keep the link busier, and delay an urgent one. */
#define MAX_UPLOADS_AHEAD 3
/* A full device looks through this many of the coming tasks, and evicts among this fraction of its storages:
 * those needed last. With a smaller one it more often waits for a task that still uses them. */
#define MAX_FORESEEN_TASKS 8192
#define VICTIM_DIVISOR 8
/* Waiting for a device spins this many times longer: a nap would add a tenth of a millisecond. Then naps of
 * this fraction of the time so far follow, since drivers' own waits spin. */
#define HELPER_SPIN_FACTOR 10
#define DEVICE_NAP_DIVISOR 32
#define MAX_DEVICE_NAP_NS 2000000
/* Looking at a device that runs on the CPUs slows it, so one with more than a batch queued is left this long.
 */
#define CPU_DEVICE_NAP_NS 1000000
/* Pinning smaller allocations costs more than it saves. */
#define MIN_PINNED_BYTES ((size_t)64 << 10)

/* ---- Choosing between CPUs and devices ---- */

/* Rough figures for what cannot be told from a task's own time, or has not been measured yet. */
#define DEVICE_LAUNCH_NS 4000
#define DEVICE_ROUND_TRIP_NS 10000
#define DEVICE_BYTES_PER_NS 40
/* How many tasks may share the cost of moving their bytes: a chain's, and a kept buffer's. */
#define CHAIN_LOOK_AHEAD 64
#define KEPT_BUFFER_USES 256
/* A device is tried if its transfers alone take less than this many times the CPU's run. */
#define TRIAL_FACTOR 2
/* A side within this factor of the best gets a whole trial; any other, two runs. */
#define CLOSE_CALL_FACTOR 4
/* Two runs also do for a task this long, since waking and warming up add little to it. */
#define LONG_TRIAL_NS 50000000
/* A trial is this many runs in a row, since the first ones find workers asleep and caches cold. A side that
 * keeps losing gets a new one when the others have worked this many times as long as it would take. */
#define TRIAL_RUNS 4
#define RETRIAL_FACTOR 64
/* A native task of so many bytes starts on its device. The CPUs are tried at once if that is as slow as this;
 * and otherwise in time, as if they had lost with the last figure. */
#define MIN_NATIVE_FIRST_BYTES (1 << 20)
#define SLOW_NATIVE_BYTES_PER_NS 2
#define UNTRIED_CPU_NS_PER_BYTE 4
/* Launches that find workers asleep go untimed, but no more than this many in a row. */
#define MOST_WARM_UP_RUNS 64
/* Once its cost is known, one run in this many is timed. */
#define QUEUED_RUNS_PER_SAMPLE 256
#define TINY_RUNS_PER_SAMPLE 16
#define TINY_RUN_NS 4000
/* An estimate of missing bytes looks at no more segments of the directory. */
#define MAX_ESTIMATED_SEGMENTS 64
/* A launch is split if it is this long, and that should save this fraction of it. */
#define MIN_SPLIT_NS 500000
#define SPLIT_GAIN_DIVISOR 6
/* No task adds more to a backlog, so that sums cannot overflow. */
#define MAX_BUSY_NS INT64_C(1000000000000)
/* The file of models drops its oldest beyond this many. Each new kind of task searches them. */
#define MAX_MODELS 8192

/* ---- Ranks ---- */

/* How long ranks wait for each other at the start. Thousands of them may need minutes. */
#define DEFAULT_JOIN_SECONDS 300
/* MPI has no wait that sleeps, so a rank looks for messages between naps, which last this fraction of the
 * time since the last. The longest nap bounds the delay of a message, and each costs some microseconds. */
#define RELAY_NAP_DIVISOR 32
#define MIN_RELAY_NAP_NS 20000
#define MAX_BUSY_RELAY_NAP_NS 250000
#define MAX_RELAY_NAP_NS 2000000
/* While the workers have every CPU, a nap is longer by this fraction of a task. */
#define RELAY_NAPS_A_TASK 16
/* A turn at the messages that takes this much longer than an idle one has copied bytes. */
#define MIN_COPYING_TURN_NS 3000
/* A thread goes on taking turns until none has copied for so long, and for so long at most. */
#define PUSHING_PATIENCE_NS 20000
#define MAX_PUSHING_NS 2000000
/* No message wakes a worker, so one with a CPU to itself looks for this long before it sleeps. */
#define RANK_SPIN_NS 2000000
/* The branches of a tree of ranks. More save a hop, and cost the sender a message each. */
#define RANK_TREE_BRANCHES 4
/* A recorded graph with a larger reduction goes task by task, since each worker would keep a copy. */
#define MAX_RANK_REDUCTION_BYTES (64 << 10)
/* A recorded graph is timed for this long in a layout, and trials of others take about this fraction of its
 * time at first. Planning it takes about so long. */
#define LAYOUT_PERIOD_NS 500000
#define LAYOUT_TRIAL_DIVISOR 16
#define PLANNING_NS_A_TASK 2000
/* A rough figure: the cache misses that a message costs where several workers share a rank's relay. */
#define SHARED_RELAY_NS 3000
/* It goes task by task if its runs last this much longer than an even share of their work, and its tasks so
 * long for each worker that rank 0 keeps up. */
#define UNEVEN_RUN_FACTOR 1.3
#define LONG_TASK_NS_A_WORKER 20000
/* A turn at the messages costs about a microsecond, so a worker takes one only after so many tasks this
 * short. */
#define SHORT_TASK_NS 2000
#define SHORT_TASKS_A_TURN 16
/* A rank is sent short tasks for this long ahead. More hides the round trip, but none can be taken back. */
#define MEMBER_BACKLOG_NS 200000
#define MAX_FLIGHTS_A_WORKER 256
/* A rank starts no further long message to another while so much is under way. MPI shares the link among all
 * that have started, so the first task's bytes would otherwise come with the last one's. */
#define BULK_WINDOW_BYTES ((size_t)4 << 20)
/* A link is timed with a few messages of this size. Longer ones would delay each job's start. */
#define LINK_PROBE_BYTES ((size_t)2 << 20)
/* Those fit a cache. Out of it and into new pages, one thread moves no more than this, whatever the link. */
#define MAX_LINK_BYTES_PER_NS 8
/* Work leaves rank 0 only if it saves this many times what that costs: both are estimates, and a first
 * launch's also counts its page faults. */
#define MOVING_MARGIN 1.25
#define FIRST_MOVING_MARGIN 2
/* A launch looks at one more of the tasks behind it for each so much of its own time. */
#define LOOK_AHEAD_STEP_NS 5000
/* A rank that is full frees this fraction of its limit besides, since each eviction stops the traffic. */
#define EVICTION_DIVISOR 32
/* Rough figures: for a task to reach a rank's worker and be reported, besides the link's latency; and for a
 * task that has never run. */
#define RANK_ROUND_TRIP_NS 20000
#define UNKNOWN_TASK_NS 1000000
/* What a rank's first tasks lose to page faults and the loading of libraries. It gets none until one would
 * gain more, counting this fraction of the time for which it has been wanted. */
#define COLD_RANK_NS 1000000
#define COLD_RANK_DIVISOR 8
/* A smaller result arrives within about one round trip, so it does not set out before a wait needs it. */
#define MIN_EARLY_BYTES ((size_t)64 << 10)
/* Rank 0 issues tasks one at a time, so short ones are best left to its own workers: those under this time
 * and so many of the link's latencies, for each of those workers. */
#define MIN_STOLEN_TASK_NS 1000
#define MIN_STOLEN_TASK_LATENCIES 3
/* The queued tasks among which a rank with room picks the one whose bytes it has. */
#define STEAL_CANDIDATES 8
/* A smaller allocation's pages stay on other ranks when it is freed, for its addresses' next use. */
#define MIN_FORGOTTEN_BYTES ((size_t)32 << 20)

/* ---- ceria check ---- */

/* Its CPU time for tasks, and for the program's own code, as multiples of the program's; and what each has
 * from the start. More finds a mistake at a rarer index, or later in a run. */
#define CHECK_TASK_SHARE 2
#define CHECK_HOST_SHARE 1
#define CHECK_FIRST_TASK_NS 18000000
#define CHECK_FIRST_HOST_NS 3000000
/* Each of the first so many tasks of at most so many bytes adds this time to both. */
#define CHECK_GRANTED_TASKS 1000
#define CHECK_SMALL_TASK_BYTES (32 << 10)
#define CHECK_GRANT_NS 1500000
/* Whatever the time, so many waits have the code before them watched, and so many launches of a task that are
 * tried at all get every test. */
#define CHECK_PROMISED_WAITS 4
#define CHECK_EARLY_LAUNCHES 8
/* A task is left alone after so many exams that end in a finding, or in no answer. */
#define CHECK_MAX_FAILED_EXAMS 8
/* The groups that are tried at once, and their slices' bytes: with four copies, those stay in a second cache.
 */
#define CHECK_BOX_GROUPS 65536
#define CHECK_BOX_BYTES (256 << 10)
/* Of a long launch that a CPU runs in its own version, the portable body gets so many groups at each end. */
#define CHECK_SLOW_BOX_GROUPS 16
/* A mockup and a run that are so small get every poison, split and measurement, whatever the time. */
#define CHECK_SMALL_MOCKUP_BYTES (128 << 10)
#define CHECK_SMALL_RUN_NS 200000
/* Accesses that are watched, at 5 to 25 us each: to find a mistake's instruction; to a body's variables at
 * file scope; and beside the runtime's bytes, from one call of the program to the next. */
#define CHECK_SEARCH_STEPS 40000
#define CHECK_STRAY_STEPS 256
#define CHECK_HOST_STEPS 1000
/* After this, a sandbox is taken to wait for a thread that it lacks: in a body; and in a host task, a task
 * without entries or the program's own code. */
#define CHECK_LONGEST_RUN_NS INT64_C(10000000000)
#define CHECK_LONGEST_HOST_RUN_NS INT64_C(500000000)

/* ---- Device memory ---- */

/* Storage that holds no valid bytes stays for reuse until there is this much, or this many pieces. */
#define MIN_MAPPED_BYTES_TO_COLLECT ((size_t)512 << 20)
#define MIN_MAPPINGS_TO_COLLECT 1024
/* Small neighbours share one piece of storage, of this size: drivers are slower with many. */
#define SHARED_MAPPING_BYTES ((size_t)16 << 10)
/* Device addresses agree with host addresses modulo this, so aligned data stays aligned. */
#define DEVICE_ALIGNMENT 128

#endif
