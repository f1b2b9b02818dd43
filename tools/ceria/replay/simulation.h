/* The simulation's state, and the calls between its parts:
 *   replay.c  starts it, and takes its events in order    runner.c  follows scripts
 *   jobs.c    releases nodes, and talks to the policy     inbox.c   jobs outside the policy
 *   launch.c  parts and claims of index spaces            dma.c     the DMA engines and the memory
 *   log.c     the trace that it leaves */
#ifndef CERIA_REPLAY_SIMULATION_H
#define CERIA_REPLAY_SIMULATION_H

#include "replay.h"

#include "containers/heap.h"
#include "core/schedule/split.h"
#include "policy/holders.h"

enum { JOBS_PER_BLOCK = 1024 };

/* A node that is ready, or a turn at a part of its index space. */
typedef struct Job {
    ce_job public; /* first, since it is what the policy returns */
    struct Job *next;
    uint32_t node;
    bool is_with_policy, is_from_policy;
    struct Job *part; /* the job that holds the rest of these fields; at first itself */
    struct piece range;
    int64_t next_unit, units; /* the first that is unclaimed, and all of the index space */
    uint32_t users;
} Job;

typedef struct Queue {
    Job *first, *last;
} Queue;

/* The host tasks that the policy gave to a worker whose waiting task is not their ancestor. A child stays
 * with its node, which is listed as a lead in its parent's, and so on up, so that a search passes over the
 * rest. */
typedef struct Aside {
    Queue top_level;
    uint32_t first_lead, count;
} Aside;

/* A job on a runner's stack. */
typedef struct Frame {
    Job *job;
    uint32_t step, end_step; /* what is left of its claim */
    int64_t tail_ns;
    int64_t indices;      /* of its claims so far */
    int64_t start, since; /* when it began, and when it came to the step */
    enum { RUNS, AWAITS_NODE, AWAITS_WINDOW, AWAITS_DMA } state;
    struct pace pace;
    bool is_unrelated, has_opened;
} Frame;

typedef struct Command {
    const Event *event;
    int64_t done; /* 0 while a fence holds it */
    uint32_t logged;
} Command;

typedef struct Runner Runner;
typedef struct Simulation Simulation;
typedef void Action(Simulation *simulation, Runner *runner);

typedef struct Appointment {
    Action *action;
    Runner *runner;
} Appointment;

/* A thread of the program, a worker, a device or a link. */
struct Runner {
    ARRAY(Frame) frames;
    ARRAY(Command) commands;   /* in flight, oldest first */
    Queue children, top_level; /* the jobs pinned to it */
    Appointment next, dma_end; /* it has one of the first at most, and the second for each command */
    int worker;                /* or CE_NO_WORKER */
    int unrelated_frames;
    bool is_idle;
};

typedef struct NodeState {
    uint32_t unmet; /* predecessors, and then unfinished jobs */
    uint32_t first_waiter;
    Runner *pinned_to; /* by a parent that is deep in that runner's stack */
    Runner *runner;    /* the latest to start it */
    int unfinished_parts;
    uint32_t first_lead, next_lead;
    Job *aside;
    bool is_lead, has_ended;
} NodeState;

typedef struct Waiter {
    uint32_t runner, next;
} Waiter;

struct Simulation {
    ce_machine public; /* first, since it is what the policy's calls give back */
    const Graph *graph;
    const Machine *machine;
    Problem *problem;
    bool has_failed;

    int64_t now;
    struct heap agenda; /* of appointments, by time; those for one time keep their order */
    uint64_t appointments;

    /* In the order of the log's lanes: the recorded threads, the workers and the recorded devices. */
    Runner *runners;
    uint32_t thread_count, runner_count, first_recorded_device;
    struct holders idle, taskless; /* the idle workers, and those of them in which no task waits */

    NodeState *nodes;
    uint32_t *parents;      /* by task: the node that spawned it, or NONE */
    int64_t *tiny_launches; /* by name: up to so many units are not worth cutting */
    ARRAY(uint32_t) released;
    ARRAY(Waiter) waiters;
    uint32_t ended_nodes;
    int64_t pending, window; /* at the top level */
    uint32_t held_spawners;

    void *policy_state;
    uint64_t readied, with_policy;
    bool has_news; /* an idle worker might now be given a job */
    ARRAY(Job *) job_blocks;
    Job *free_jobs;
    Aside aside;

    double memory_free; /* when the memory will have served every command so far */

    Prediction prediction;
    int64_t first_ns, last_ns;
    Trace *log;
    const Name *all_name, *window_name, *dma_wait_name, *steal_name;
};

/* replay.c */
void schedule(Simulation *simulation, double delay_ns, Appointment *appointment);

/* jobs.c */
void start_node(Simulation *simulation, uint32_t node, Runner *by);
Job *take_job(Simulation *simulation, Runner *runner);
Job *new_job(Simulation *simulation, uint32_t node);
void give_to_policy(Simulation *simulation, const Runner *by, Job *job);
void tell_policy_of_end(Simulation *simulation, Runner *runner, Frame *frame);
void end_job(Simulation *simulation, Runner *runner, Job *job);

/* launch.c */
void launch(Simulation *simulation, uint32_t index, const Runner *by);
/* For the runner's top frame, of a part that has some left. */
struct piece claim_units(Simulation *simulation, Runner *runner);

/* inbox.c */
void pin_job(Simulation *simulation, Runner *runner, Job *job);
Job *take_pinned(const Simulation *simulation, Runner *runner);
bool may_run(const Simulation *simulation, const Runner *runner, const Job *job);
void set_aside(Simulation *simulation, Job *job);
Job *take_from_aside(Simulation *simulation, const Runner *runner);

/* runner.c */
void wake(Simulation *simulation, Runner *runner);
void offer_jobs(Simulation *simulation);
/* The action at the end of some work, which a runner that awaits DMA tries again. */
void act(Simulation *simulation, Runner *runner);

/* dma.c. Both return false if the runner must stall. */
bool dma_step(Simulation *simulation, Runner *runner, const Event *event, int64_t since);
bool dma_drain(Simulation *simulation, Runner *runner, int64_t since);
double transfer_ns(const Machine *machine, int64_t bytes);

/* log.c */
void log_open(Simulation *simulation);
/* The event, from `start` until now on the runner's lane. Returns its index in the log. */
uint32_t log_event(Simulation *simulation, const Runner *runner, Event event, int64_t start);

static inline Frame *top_frame(const Runner *runner) {
    return runner->frames.count ? &runner->frames.at[runner->frames.count - 1] : NULL;
}

static inline const Node *node_of(const Simulation *simulation, const Job *job) {
    return &simulation->graph->nodes.at[job->node];
}

static inline const Task *task_of(const Simulation *simulation, const Node *node) {
    return node->task == NONE ? NULL : &simulation->graph->trace->tasks.at[node->task];
}

static inline uint32_t lane_of(const Simulation *simulation, const Runner *runner) {
    return (uint32_t)(runner - simulation->runners);
}

static inline Runner *runner_of_worker(const Simulation *simulation, int worker) {
    return &simulation->runners[simulation->thread_count + (uint32_t)worker];
}

static inline const Step *step_at(const Simulation *simulation, uint32_t step) {
    return &simulation->graph->steps.at[step];
}

static inline const Event *event_at(const Simulation *simulation, uint32_t event) {
    return &simulation->graph->trace->events.at[event];
}

static inline Category category_of(const Simulation *simulation, const Step *step) {
    return step->event == NONE ? EVENT_WAIT : event_at(simulation, step->event)->category;
}

/* The last worker leaves its core to the program's thread, while that runs. */
static inline bool stands_by(const Simulation *simulation, const Runner *runner) {
    const Machine *machine = simulation->machine;
    return runner->worker == machine->workers - 1 && !machine->has_spare_core &&
           !simulation->runners->is_idle;
}

/* Other than those pinned to it. */
static inline bool may_take_jobs(const Simulation *simulation, const Runner *runner) {
    return runner->worker != CE_NO_WORKER && !stands_by(simulation, runner) &&
           runner->unrelated_frames < MAX_UNRELATED_FRAMES;
}

/* How much of `total` belongs to the units before `at`. */
static inline int64_t portion(int64_t total, int64_t at, int64_t units) {
    return at == units ? total : at == 0 ? 0 : (int64_t)((__int128)total * at / units);
}

#endif
