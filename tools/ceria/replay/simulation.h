/* The simulation's state, and the calls between its parts:
 *   replay.c  starts it, and takes its events in order    agenda.c  holds those events
 *   jobs.c    releases nodes, and talks to the policy     runner.c  follows scripts
 *   dma.c     the DMA engines and the memory              log.c     the trace that it leaves */
#ifndef CERIA_REPLAY_SIMULATION_H
#define CERIA_REPLAY_SIMULATION_H

#include "replay.h"

#include "policy/holders.h"

enum { JOBS_PER_BLOCK = 1024 };

/* A node that is ready, or a turn at a part of its index space. */
typedef struct Job {
    ce_job public; /* first, since it is what the policy returns */
    struct Job *next;
    uint32_t node;
    bool is_with_policy, is_from_policy;
    struct Job *part;          /* the job that holds the rest of these fields; at first itself */
    int64_t first, end, units; /* what is unclaimed, and the whole space */
    uint32_t crew;
} Job;

/* A job on a runner's stack. */
typedef struct Frame {
    Job *job;
    uint32_t step, end_step; /* what is left of its claim */
    int64_t tail_ns;
    int64_t indices;      /* of its claims so far */
    int64_t start, since; /* when it began, and when it came to the step */
    enum { RUNS, AWAITS_NODE, AWAITS_WINDOW, AWAITS_DMA } state;
    bool is_unrelated, has_shared;
} Frame;

typedef struct Command {
    const Event *event;
    int64_t done; /* 0 while a fence holds it */
    uint32_t logged;
} Command;

typedef struct Runner Runner;
typedef struct Simulation Simulation;
typedef void Action(Simulation *simulation, Runner *runner);

/* A thread of the program, a worker, a device or a link. */
struct Runner {
    ARRAY(Frame) frames;
    ARRAY(Command) commands; /* in flight, oldest first */
    Job *inbox, *inbox_end;
    int worker; /* or CE_NO_WORKER */
    int unrelated_frames;
    bool is_idle;
};

typedef struct Appointment {
    int64_t time;
    uint64_t serial;
    Action *action;
    Runner *runner;
} Appointment;

typedef struct NodeState {
    uint32_t unmet; /* predecessors, and then unfinished jobs */
    uint32_t first_waiter;
    Runner *pinned_to; /* by a parent that is deep in that runner's stack */
    bool has_ended;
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
    ARRAY(Appointment) agenda;
    uint64_t appointments;

    /* In the order of the log's lanes: the recorded threads, the workers and the recorded devices. */
    Runner *runners;
    uint32_t thread_count, runner_count, first_recorded_device;
    struct holders idle; /* those workers */

    NodeState *nodes;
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

    double memory_free; /* when the memory will have served every command so far */

    Prediction prediction;
    int64_t first_ns, last_ns;
    Trace *log;
    const Name *all_name, *window_name, *dma_wait_name, *steal_name;
};

/* agenda.c */
void schedule(Simulation *simulation, double delay_ns, Action *action, Runner *runner);
Appointment take_appointment(Simulation *simulation);

/* jobs.c */
void start_node(Simulation *simulation, uint32_t node, Runner *by);
Job *take_job(Simulation *simulation, Runner *runner);
void share_part(Simulation *simulation, Runner *runner, Job *part);
void tell_policy_of_end(Simulation *simulation, Runner *runner, Frame *frame);
void end_job(Simulation *simulation, Runner *runner, Job *job);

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

/* How much of `total` belongs to the units before `at`. */
static inline int64_t portion(int64_t total, int64_t at, int64_t units) {
    return at == units ? total : at == 0 ? 0 : (int64_t)((__int128)total * at / units);
}

#endif
