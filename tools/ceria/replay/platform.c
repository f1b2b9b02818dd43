#include "platform.h"

#include "core/graph/cover.h"
#include "core/graph/edges.h"
#include "core/graph/sweep.h"
#include "core/schedule/admission.h"
#include "core/schedule/models.h"
#include "core/schedule/questions.h"
#include "os/memory.h"

/* No task runs here, so the directory may have the cache for itself. */
enum { DIRECTORY_HASH_BITS = 16 };

bool succeeds(Platform *platform, ce_status status) {
    if (status != CE_OK)
        give_up(platform->simulation, "%s", ce_error(NULL));
    return status == CE_OK;
}

static bool has_records(const Platform *platform) {
    return platform->handles;
}

/* ---- Opening and closing ---- */

static void open_placer(Platform *platform, const Machine *machine) {
    platform->placer = (struct placer){.cpu = {.max_group_items = SIZE_MAX, .max_local_bytes = SIZE_MAX},
                                       .backend_name = "simulated",
                                       .spes = machine->workers,
                                       .gpus = machine->gpus,
                                       .ranks = machine->ranks,
                                       .has_spare_worker = &platform->has_spare_worker};
    admission_open(&platform->placer, &platform->buffers);
}

/* The team comes first in the placer's table, as on the mpi backend. */
static bool open_memories(Platform *platform, const Machine *machine) {
    const Graph *graph = platform->simulation->graph;
    platform->handles = allocate(graph->trace->tasks.count, sizeof *platform->handles);
    platform->scopes = allocate(graph->nodes.count, sizeof(struct scope *));
    platform->sites = allocate((size_t)machine->ranks + (size_t)machine->gpus, sizeof *platform->sites);
    platform->node_annex = records_add_annex(&platform->records, sizeof(uint32_t));
    cover_enable(&platform->graph, &platform->records, &platform->directory.is_in_use);
    return ranks_open(platform) && devices_open(platform);
}

/* Records cost time, and the built-in policies that only order need none. */
static bool may_ask_questions(const ce_policy *policy) {
    const ce_policy *built_in = NULL;
    return policy_places(policy) ||
           (policy->version > 1 && (ce_find_policy(policy->name, &built_in) != CE_OK || built_in != policy));
}

bool platform_open(Simulation *simulation) {
    const Machine *machine = simulation->machine;
    Platform *platform = simulation->platform = allocated(memory_allocate_zeroed(sizeof *platform));
    platform->simulation = simulation;
    platform->subject = NONE;
    platform->definitions = allocate(simulation->graph->trace->name_count, sizeof(Definition *));
    platform->graph.window = UINT32_MAX; /* the simulation has its own */
    platform->spawner = (struct spawner){
        .scope = &platform->graph.root, .stock.records = &platform->records, .own_seat = ANY_SEAT};
    records_open(&platform->records, 1);
    scope_open(&platform->graph.root, &platform->graph, NULL);
    directory_open(&platform->directory);
    platform->directory.segments.stretches.tree_hash_bits = DIRECTORY_HASH_BITS;
    buffers_open(&platform->buffers, &platform->directory);
    open_placer(platform, machine);
    if ((machine->gpus > 0 || machine->ranks > 1 || may_ask_questions(machine->policy)) &&
        !open_memories(platform, machine))
        return false;
    if (!succeeds(platform, placer_start(&platform->placer, &platform->records, &simulation->crews->public,
                                         machine->policy)))
        return false;
    const struct model_list *models = simulation->workload->models;
    return models->count == 0 ||
           succeeds(platform, models_open_simulated(&platform->placer, models) ? CE_OK : error_no_memory());
}

/* After a failure, some of its tasks have not ended. */
static void close_scope(struct scope *scope) {
    for (size_t i = 0; i < scope->count; i++)
        scope->tasks[i]->state |= TASK_ENDED;
    scope_close(scope);
}

static void close_children(Platform *platform, uint32_t node) {
    if (platform->scopes[node])
        close_scope(platform->scopes[node]);
    free(platform->scopes[node]);
    platform->scopes[node] = NULL;
}

static void take_later_terms(Platform *platform);

void platform_close(Simulation *simulation) {
    Platform *platform = simulation->platform;
    const Machine *machine = simulation->machine;
    take_later_terms(platform);
    FOR_EACH (range, platform->scratch)
        succeeds(platform, directory_discard(&platform->directory, footprint_of_range(*range)));
    succeeds(platform, buffers_close(&platform->buffers));
    for (uint32_t node = 0; platform->scopes && node < simulation->graph->nodes.count; node++)
        close_children(platform, node);
    close_scope(&platform->graph.root);
    team_close(&platform->team);
    models_close(&platform->placer);
    placer_close(&platform->placer);
    directory_close(&platform->directory);
    records_close(&platform->records);
    free_definitions(platform);
    for (int i = 0; platform->sites && i < machine->ranks + machine->gpus; i++)
        free(platform->sites[i].arrivals.at);
    devices_close(platform);
    void *blocks[] = {platform->team.members, platform->ranks,    platform->sites,      platform->handles,
                      platform->scopes,       platform->later.at, platform->scratch.at, platform};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
}

/* ---- Buffers ---- */

static void forget_buffer(Platform *platform, struct range range) {
    uint32_t kept = 0;
    buffers_unkeep(&platform->buffers, range);
    FOR_EACH (scratch, platform->scratch)
        if (!ranges_overlap(*scratch, range))
            platform->scratch.at[kept++] = *scratch;
    platform->scratch.count = kept;
}

static void take_buffer_term(Platform *platform, const int64_t *head) {
    enum term term = term_of(head);
    struct range range = range_of_term(head);
    if (range_is_empty(range))
        return;
    if (term != TERM_READ && term != TERM_WRITE)
        forget_buffer(platform, range);
    if (term == TERM_KEEP || term == TERM_SCRATCH)
        succeeds(platform, buffers_keep(&platform->buffers, range));
    if (term == TERM_SCRATCH)
        APPEND(platform->scratch, range);
    if (term == TERM_SCRATCH || term == TERM_FREE)
        succeeds(platform, directory_discard(&platform->directory, footprint_of_range(range)));
    if (term >= TERM_READ)
        succeeds(platform, directory_send_home(&platform->directory, footprint_of_range(range),
                                               term == TERM_READ ? CE_READ : CE_READ_WRITE));
}

static void take_buffer_terms(Platform *platform, const Task *task) {
    FOR_EACH_TERM (head, platform->simulation->graph->trace, task)
        if (term_of(head) >= TERM_READ)
            APPEND(platform->later, head);
        else if (term_of(head) >= TERM_KEEP)
            take_buffer_term(platform, head);
}

static void take_later_terms(Platform *platform) {
    FOR_EACH (head, platform->later)
        take_buffer_term(platform, *head);
    platform->later.count = 0;
}

/* ---- Spawning ---- */

/* Makes the spawner that of a thread, a post or a host task. */
static struct scope *enter_scope(Platform *platform, uint32_t node) {
    if (platform->simulation->graph->nodes.at[node].kind != NODE_TASK)
        return platform->spawner.scope = &platform->graph.root;
    struct scope **scope = &platform->scopes[node];
    if (!*scope) {
        *scope = allocated(memory_allocate_zeroed(sizeof **scope));
        scope_open(*scope, &platform->graph, NULL);
        (*scope)->parent = record_of(platform, node);
    }
    return platform->spawner.scope = *scope;
}

/* NULL if the machine cannot run it. */
static struct ce_task *admit(Platform *platform, uint32_t index) {
    Simulation *simulation = platform->simulation;
    const Task *task = &simulation->graph->trace->tasks.at[index];
    if (simulation->workload->work[index].untimed & HAS_CPU && simulation->machine->gpus == 0) {
        give_up(simulation, "no trace has a time for task '%s' on a CPU: add one from the spe backend",
                task->name->text);
        return NULL;
    }
    struct ce_task *record = describe_briefly(platform, index);
    if (!record || (has_records(platform) && describe_fully(platform, record, task) != CE_OK) ||
        admit_task(&platform->placer, &platform->spawner, record) != CE_OK) {
        give_up(simulation, "task '%s': %s", task_title(task), ce_error(NULL));
        return NULL;
    }
    simulation->seats[index] = record->job.seat;
    return record;
}

/* A task that never ran only stands for its predecessors too. */
static struct ce_task *create_join(Platform *platform, const Task *task) {
    struct ce_task *join = scope_create_join(&platform->spawner);
    ce_status status = !join           ? error_no_memory()
                       : task->is_join ? describe_fully(platform, join, task)
                                       : CE_OK;
    return succeeds(platform, status) ? join : NULL;
}

/* Those from tasks that are spawned later hold it back in the simulation alone. */
static void add_edges(Platform *platform, uint32_t index, struct ce_task *record) {
    const Workload *workload = platform->simulation->workload;
    for (uint32_t i = workload->first_edges[index]; i < workload->first_edges[index + 1]; i++) {
        HTask before = platform->handles[workload->trace->edges.at[i].before];
        if (handle_is_live(before) && task_scope(before.slot) == task_scope(record))
            graph_add_edge(&platform->spawner, before.slot, record);
    }
}

static void spawn_in_scope(Platform *platform, uint32_t index, struct scope *scope) {
    const Workload *workload = platform->simulation->workload;
    const Task *task = &workload->trace->tasks.at[index];
    take_buffer_terms(platform, task);
    struct ce_task *record =
        workload->work[index].abilities ? admit(platform, index) : create_join(platform, task);
    if (!record)
        return;
    add_edges(platform, index, record);
    bool has_room = scope_reserve(scope) && (!task_has_entries(record) || cover_note_entries(scope, record));
    if (!succeeds(platform, has_room && !scope_is_broken(scope) ? CE_OK : error_no_memory()))
        return;
    platform->handles[index] = task_handle(record);
    if (record->definition)
        scope_admit(&platform->spawner, scope, record);
    else
        scope_admit_join(&platform->spawner, record);
    if (scope->count >= scope->sweep_at)
        scope_sweep(&platform->spawner);
}

void platform_spawn(Simulation *simulation, uint32_t spawner, uint32_t task, int own_seat) {
    Platform *platform = simulation->platform;
    platform->spawner.own_seat = (int16_t)own_seat;
    if (has_records(platform)) {
        spawn_in_scope(platform, task, enter_scope(platform, spawner));
        return;
    }
    struct ce_task *record = simulation->workload->work[task].abilities ? admit(platform, task) : NULL;
    if (record)
        task_retire(&platform->spawner.stock, record);
}

void platform_note_blocked(Simulation *simulation, uint32_t node) {
    if (simulation->machine->gpus > 0)
        devices_try_early(simulation->platform, node);
}

/* ---- Running ---- */

void platform_place(Simulation *simulation, uint32_t node, const Runner *by) {
    Platform *platform = simulation->platform;
    struct ce_task *record = record_of(platform, node);
    if (!record)
        return;
    *node_in(platform, record) = node;
    bool is_seated = placer_submit(&platform->placer, record);
    if (task_failure(record))
        succeeds(platform, failure_describe(record));
    else if (is_seated)
        start_share(simulation, new_share(simulation, node, record, record->details->orders.piece),
                    record->job.seat, by);
}

void platform_describe(Simulation *simulation, const Share *share, ce_job *job) {
    Platform *platform = simulation->platform;
    struct ce_task *record = record_of(platform, share->node);
    if (record && record->definition)
        questions_describe(&platform->placer, record, job);
    else
        *job = (ce_job){.questions_ = &platform->placer.questions,
                        .priority = task_of(simulation, &simulation->graph->nodes.at[share->node])->priority};
    if (share->crew != simulation->crews) /* another rank knows nothing of the graph */
        job->task_ = NULL;
}

void *platform_state_of(Simulation *simulation, const ce_policy *policy) {
    const struct placer *placer = &simulation->platform->placer;
    return placer->policy == policy ? placer->state : NULL;
}

int64_t platform_fetch(Simulation *simulation, const Share *share) {
    Platform *platform = simulation->platform;
    struct ce_task *record = record_of(platform, share->node);
    if (!record || !record->definition)
        return 0;
    if (simulation->graph->nodes.at[share->node].kind == NODE_TASK)
        return fetch_share(platform, &platform->directory.host, share);
    succeeds(platform, buffers_return_to_post(&platform->buffers, NULL, record));
    return host_arrival_ns(platform);
}

void platform_end_share(Simulation *simulation, Share *share, const Runner *by) {
    Platform *platform = simulation->platform;
    if (share->is_for_team) {
        ranks_report(platform, share);
        return;
    }
    struct ce_task *record = share->record;
    if (record && record->details->orders.tells_placer)
        placer_end_piece(&platform->placer, record, simulation->now - record->details->orders.started_ns);
    end_share(simulation, share, by);
}

static void ignore_job(void *context, struct job *job) {}

void platform_end_node(Simulation *simulation, uint32_t node) {
    Platform *platform = simulation->platform;
    if (!has_records(platform))
        return;
    if (simulation->graph->nodes.at[node].step_count > 0 && platform->scopes[node]) {
        enter_scope(platform, node);
        scope_sweep(&platform->spawner);
        close_children(platform, node);
    }
    struct ce_task *record = simulation->graph->nodes.at[node].ends_task ? record_of(platform, node) : NULL;
    if (record && record->definition)
        graph_end(&platform->graph, record, ignore_job, NULL);
}

int64_t platform_end_wait(Simulation *simulation, uint32_t waiter, const Event *wait) {
    Platform *platform = simulation->platform;
    if (!has_records(platform))
        return 0;
    struct scope *scope = enter_scope(platform, waiter);
    HTask awaited = wait && wait->task != NONE ? platform->handles[wait->task] : (HTask){0};
    take_later_terms(platform);
    if (!wait || wait->id == 0)
        scope_sweep(&platform->spawner);
    else if (scope->coverage && handle_is_live(awaited) && task_scope(awaited.slot) == scope)
        cover_task(scope, awaited.slot);
    succeeds(platform, buffers_return_covered(&platform->buffers, scope));
    return host_arrival_ns(platform);
}
