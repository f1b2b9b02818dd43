/* All of this runs under the relay's lock, unless it says otherwise. */
#include "mpi/lead/ranks.h"

#include "core/api/manager.h"
#include "core/graph/cover.h"
#include "core/graph/regions.h"
#include "core/schedule/team.h"
#include "core/task/reduce.h"
#include "mpi/lead/tenancy.h"
#include "mpi/recorded/team_player.h"
#include "os/clock.h"
#include "os/thread.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_EARLY_OUTPUTS = 32 };

struct rank {
    struct executor executor;
    struct memory memory;
    struct ranks *ranks;
    bool has_gpu;
    _Alignas(FALSE_SHARING_BYTES) uint64_t tasks_run;
    struct fifo homeless; /* of struct stay: pieces that wait for room in its memory */
};

struct ranks {
    struct attachment attachment;
    struct relay relay;
    struct team team;
    struct team_player team_player;
    struct carrier carrier;
    struct leader *leader;
    struct tenancy *tenancy; /* NULL unless a rank has a limit */
    TaskManager *tm;
    pthread_t thread;
    bool has_thread;
    _Alignas(FALSE_SHARING_BYTES) size_t pending;
    size_t housed, homeless; /* pieces, where there is a tenancy */
    struct job *parked;      /* tasks that wait for bytes on their way to the host */
    uint64_t early_fence;    /* after the latest bytes that came before a wait asked for them */
    _Atomic uint64_t gathered_bytes, scattered_bytes, direct_bytes, gpu_pieces;
    _Alignas(FALSE_SHARING_BYTES) struct rank at[];
};

static struct errand *errand_in(const struct ranks *ranks, const struct ce_task *task) {
    return errand_of(&ranks->relay, task);
}

/* ---- The carrier. Bytes always come from the memory that they were written in ---- */

static struct ranks *ranks_of(struct carrier *carrier) {
    return CONTAINER_OF(carrier, struct ranks, carrier);
}

static ce_status copy(struct carrier *carrier, struct memory *to, struct memory *from,
                      const struct footprint *footprint) {
    struct ranks *ranks = ranks_of(carrier);
    *(to->index == 0     ? &ranks->gathered_bytes
      : from->index == 0 ? &ranks->scattered_bytes
                         : &ranks->direct_bytes) += footprint_bytes(footprint);
    ranks->team_player.context.bytes_moved += footprint_bytes(footprint);
    leader_move(ranks->leader, to->index, from->index, footprint);
    return CE_OK;
}

static void lock(struct carrier *carrier) {
    relay_lock(&ranks_of(carrier)->relay);
}

/* Without a step, so that many ranges make one message. The fence that follows takes one. */
static void unlock(struct carrier *carrier) {
    lock_give(&ranks_of(carrier)->relay.lock);
}

struct awaited {
    const struct transfers *transfers;
    uint64_t fence; /* UINT64_MAX until it is known */
};

static bool has_arrived(void *context) {
    struct awaited *awaited = context;
    if (awaited->fence == UINT64_MAX)
        awaited->fence = transfers_fence(awaited->transfers, NULL, INPUTS);
    return transfers_have_passed(awaited->transfers, awaited->fence);
}

/* These two take the lock themselves. */

static void fence(struct carrier *carrier) {
    relay_serve(&ranks_of(carrier)->relay, has_arrived,
                &(struct awaited){ranks_of(carrier)->leader->transfers, UINT64_MAX});
}

static void forget(struct carrier *carrier, struct range range) {
    if (range_bytes(range) < MIN_FORGOTTEN_BYTES)
        return;
    lock(carrier);
    for (int rank = 1; rank < ranks_of(carrier)->team.count; rank++)
        leader_forget(ranks_of(carrier)->leader, rank, range);
    relay_unlock(&ranks_of(carrier)->relay);
}

/* ---- Results that come home while a wait for all lasts. One thread would otherwise fetch them at its end
 * ---- */

/* If memory runs out, the bytes only come once more. */
static void return_early(struct ranks *ranks, struct footprint footprint) {
    directory_lock(&ranks->tm->directory);
    directory_write_back(&ranks->tm->directory, &ranks->carrier, footprint);
    directory_unlock(&ranks->tm->directory);
    ranks->early_fence = transfers_fence(ranks->leader->transfers, NULL, INPUTS);
}

static void expect_wait(struct executor *team, struct scope *scope) {
    struct ranks *ranks = CONTAINER_OF(team, struct ranks, team.executor);
    struct range rest = ALL_BYTES;
    HTask writer;
    for (struct range range; !range_is_empty(range = regions_next_write(scope, &rest, &writer));) {
        if (range_bytes(range) < MIN_EARLY_BYTES || !cover_is_outstanding(scope, writer, range) ||
            buffers_is_kept(&ranks->tm->buffers, range))
            continue;
        relay_lock(&ranks->relay);
        if (!handle_is_live(writer) || handle_has_ended(writer))
            return_early(ranks, footprint_of_range(range));
        else if (!task_is_member(writer.slot)) /* a lease may be changing a member's entries */
            FOR_EACH_OUTPUT (output, writer.slot, WHOLE_TASK)
                if (output.i < MOST_EARLY_OUTPUTS && range_contains(range, output.range) &&
                    range_contains(output.range, range))
                    errand_in(ranks, writer.slot)->final_outputs |= UINT32_C(1) << output.i;
        relay_unlock(&ranks->relay);
    }
}

/* ---- Going out ---- */

static enum fit fit(const struct executor *executor, const ce_definition *definition, int place) {
    const struct rank *rank = (const struct rank *)executor;
    return fit_of_rank(rank->memory.index, rank->has_gpu, definition, place);
}

static void start_on_host(struct ranks *ranks, struct ce_task *task) {
    struct executor *cpu = &ranks->tm->placer.cpu;
    cpu->submit(cpu, task, task->details->orders.piece);
    relay_start(&ranks->relay, task, ranks->team.loads[0].flights <= ranks->at[0].executor.width);
}

/* False if there is no need: no bytes are on their way into the task's lists from `first_list` on. */
static bool park(struct ranks *ranks, struct ce_task *task, int first_list) {
    struct errand *errand = errand_in(ranks, task);
    errand->fence = transfers_fence(ranks->leader->transfers, task, first_list);
    if (transfers_have_passed(ranks->leader->transfers, errand->fence))
        return false;
    task->job.next = ranks->parked;
    ranks->parked = &task->job;
    return true;
}

/* Whole tasks get there through the placer. The GPU fetches for itself, since the bytes may be there already.
 */
static bool send_to_own_gpu(struct ranks *ranks, struct ce_task *task, struct piece piece) {
    struct placer *placer = &ranks->tm->placer;
    if (placement_of(placer, task)->pieces == 0 || !relay_suits_gpu(&ranks->relay, task, piece))
        return false;
    relay_adopt(&ranks->relay, task);
    ranks->gpu_pieces++;
    placer->devices[0]->submit(placer->devices[0], task, piece);
    return true;
}

/* A task that fails here goes on all the same, or the bytes that it has sent for would outlive it. */
static void send_piece(struct rank *rank, struct ce_task *task, struct piece piece) {
    struct ranks *ranks = rank->ranks;
    if (rank == ranks->at && send_to_own_gpu(ranks, task, piece))
        return;
    observe_subject(ranks->relay.helper->spawner.lane, task);
    ce_status status = directory_prepare(&ranks->tm->directory, &rank->memory, task, piece);
    observe_subject(ranks->relay.helper->spawner.lane, NULL);
    if (status != CE_OK)
        failure_raise_because(task, status, "");
    if (rank->memory.index > 0) {
        leader_run(ranks->leader, rank->memory.index, task, piece);
        return;
    }
    task->details->orders.piece = piece;
    task->details->orders.has_bytes = true;
    if (!park(ranks, task, INPUTS))
        start_on_host(ranks, task);
}

/* Bytes must not come before a rank with a limit has room for them. After a failure, send_piece tries again.
 */
static void prefetch(struct executor *executor, struct ce_task *task) {
    struct ranks *ranks = ((struct rank *)executor)->ranks;
    if (ranks->tenancy)
        return;
    observe_subject(ranks->relay.helper->spawner.lane, task);
    directory_lock(&ranks->tm->directory);
    directory_fetch_task(&ranks->tm->directory, executor->memory, task, WHOLE_TASK);
    directory_unlock(&ranks->tm->directory);
    observe_subject(ranks->relay.helper->spawner.lane, NULL);
}

static bool submit_to_rank(struct executor *executor, struct ce_task *task, struct piece piece) {
    struct rank *rank = (struct rank *)executor;
    team_begin_piece(&rank->ranks->team, executor, task);
    if (rank->ranks->tenancy) {
        *(struct stay *)fifo_add(&rank->homeless, 1) = (struct stay){task, piece};
        rank->ranks->homeless++;
    } else {
        send_piece(rank, task, piece);
    }
    return false;
}

static size_t bytes_held(const struct executor *member, struct ce_task *task, struct piece piece) {
    return tenancy_bytes_of(((const struct rank *)member)->ranks->tenancy, member->memory->index, task,
                            piece);
}

/* For any thread, without the lock. */
static bool submit_to_team(struct executor *team, struct ce_task *task, struct piece piece) {
    struct ranks *ranks = CONTAINER_OF(team, struct ranks, team.executor);
    struct executor *cpu = &ranks->tm->placer.cpu;
    if (team_declines(&ranks->team, task))
        return cpu->submit(cpu, task, piece);
    relay_submit(&ranks->relay, &task->job);
    return false;
}

static int64_t team_clock_ns(struct team *team) {
    return clock_ns();
}

/* ---- Coming back ---- */

static void finish(struct ranks *ranks, struct ce_task *task) {
    task->details->orders.heir = NULL;
    struct job *kept = dispatch_finish(ranks->relay.helper, task);
    if (kept)
        dispatch(ranks->relay.helper, kept);
    ranks->pending--;
}

/* The host's workers may still be at the outputs. */
static void keep_copies(const struct ranks *ranks, struct ce_task *task, char *copies) {
    struct errand *errand = errand_in(ranks, task);
    if (errand->copies)
        reduction_merge_copies(task, errand->copies, copies);
    else if ((errand->copies = memory_allocate(reduction_all_copy_bytes(task))))
        memcpy(errand->copies, copies, reduction_all_copy_bytes(task));
    else
        failure_raise_because(task, error_no_memory(), "");
}

static void land_piece(struct ranks *ranks, struct ce_task *task, int rank, int64_t ns) {
    struct errand *errand = errand_in(ranks, task);
    if (ranks->tenancy) {
        tenancy_leave(ranks->tenancy, rank, task);
        ranks->housed--;
    }
    if (!team_end_piece(&ranks->team, &ranks->at[rank].executor, task, ns))
        return;
    if (errand->copies)
        reduction_merge_copies(task, NULL, errand->copies);
    free(errand->copies);
    for (uint32_t left = errand->final_outputs; left; left &= left - 1)
        FOR_EACH_FOOTPRINT (walk, task, task_access(task, OUTPUTS, (uint32_t)__builtin_ctz(left), WHOLE_TASK))
            return_early(ranks, walk.footprint);
    finish(ranks, task);
}

static void land_report(void *context, int rank, struct ended_record *report) {
    struct ranks *ranks = context;
    struct ce_task *task = report->ticket;
    bool is_split = placement_of(&ranks->tm->placer, task)->is_split;
    if (report->status != CE_OK)
        failure_raise(task, error_set(report->status, "on rank %d, %s", rank, report->rest));
    else if (is_split && task->details->options.reduces)
        keep_copies(ranks, task, report->rest);
    if (!is_split) { /* one that is counts on the host */
        ranks->at[rank].tasks_run++;
        worker_count_task(ranks->relay.helper);
    }
    land_piece(ranks, task, rank, report->ns);
}

/* ---- The step ---- */

/* While it has tasks the relay counts as busy, so nobody takes the manager for stuck. */
static void update_busy(struct ranks *ranks) {
    bool is_busy = ranks->pending + ranks->team_player.pending > 0;
    int change = is_busy - ranks->relay.is_busy;
    if (change)
        ranks->tm->crew.idle.busy_helpers += change;
    ranks->relay.is_busy = is_busy;
}

static void place(struct ranks *ranks, struct ce_task *task) {
    if (!task_failure(task) || !failure_applies(task)) {
        ce_status status = leader_introduce(ranks->leader, task);
        if (status == CE_OK && team_accept(&ranks->team, task))
            return;
        failure_raise_because(task, status == CE_OK ? error_no_memory() : status, "");
    }
    finish(ranks, task);
}

/* A task that was spawned during a wait must not overwrite what is returning early. */
static void accept(struct ranks *ranks, struct ce_task *task) {
    ranks->pending++;
    update_busy(ranks);
    if (transfers_have_passed(ranks->leader->transfers, ranks->early_fence) || !park(ranks, task, OUTPUTS))
        place(ranks, task);
}

static void start_parked(struct ranks *ranks) {
    for (struct job **link = &ranks->parked, *job; (job = *link);) {
        struct ce_task *task = (struct ce_task *)job;
        if (transfers_have_passed(ranks->leader->transfers, errand_in(ranks, task)->fence)) {
            *link = job->next;
            (task->details->orders.has_bytes ? start_on_host : place)(ranks, task);
        } else {
            link = &job->next;
        }
    }
}

/* Sends the pieces for which there is room. One that finds none fails if no other has any to give back, and
 * then the result is true. */
static bool house_pieces(struct ranks *ranks) {
    for (struct rank *rank = ranks->at; ranks->homeless > 0 && rank < ranks->at + ranks->team.count; rank++) {
        while (!fifo_is_empty(&rank->homeless)) {
            struct stay stay = *(struct stay *)fifo_at(&rank->homeless, rank->homeless.first);
            bool has_room = tenancy_enter(ranks->tenancy, rank->memory.index, stay.task, stay.piece);
            if (!has_room && ranks->housed > 0)
                break;
            rank->homeless.first++;
            ranks->homeless--;
            ranks->housed++;
            if (!has_room) {
                failure_raise_because(stay.task, CE_ERR_MEMORY, "");
                land_piece(ranks, stay.task, rank->memory.index, 0);
                return true;
            }
            send_piece(rank, stay.task, stay.piece);
        }
    }
    return false;
}

static bool take_news(struct ranks *ranks, bool listens) {
    struct relay *relay = &ranks->relay;
    bool has_news = listens && leader_poll(ranks->leader, land_report, ranks);
    if (has_news)
        start_parked(ranks);
    for (struct job *job = NULL; job || (job = arrivals_take(&relay->arrivals)); has_news = true) {
        struct ce_task *task = (struct ce_task *)job;
        job = job->next;
        if (task->details->orders.heir)
            land_piece(ranks, task, 0, errand_in(ranks, task)->spent_ns);
        else
            accept(ranks, task);
    }
    if (has_news || (ranks->team.alarm_ns && clock_ns() >= ranks->team.alarm_ns)) {
        do
            team_fill(&ranks->team);
        while (house_pieces(ranks));
    }
    return has_news;
}

static bool step(struct relay *relay, bool listens) {
    struct ranks *ranks = CONTAINER_OF(relay, struct ranks, relay);
    char sentence[ERROR_BYTES];
    error_divert(sentence); /* the thread may be in a call that is about to return its own */
    bool has_news = take_news(ranks, listens);
    has_news |= team_player_step(&ranks->team_player, listens,
                                 transfers_have_passed(ranks->leader->transfers, ranks->early_fence));
    while (ranks->leader->has_settled)
        has_news |= take_news(ranks, true);
    bool is_moving =
        leader_flush(ranks->leader) || rank_player_is_moving(&ranks->team_player.context.rank_player);
    relay_note_moving(relay, is_moving);
    bool expects_message = is_moving || ranks->leader->running > 0 || ranks->team_player.awaited_reports > 0;
    relay->due_ns = expects_message ? 0 : ranks->team.alarm_ns ? ranks->team.alarm_ns : INT64_MAX;
    update_busy(ranks);
    error_divert(NULL);
    return has_news;
}

/* ---- The attachment, whose calls need no lock ---- */

static void *thread_main(void *relay) {
    thread_rename(THREAD_PREFIX "relay", NULL);
    relay_serve(relay, NULL, NULL);
    return NULL;
}

/* A device reads the host's copies without a word, so beside one rank 0 gives up nothing. */
static bool limit_ranks(struct ranks *ranks) {
    struct buffers *buffers = &ranks->tm->buffers;
    if (!(ranks->tenancy = tenancy_open(buffers, ranks->leader)))
        return false;
    size_t total = 0;
    for (int i = 0; i < ranks->team.count; i++) {
        size_t mib = i == 0 && ranks->tm->machine.gpus > 0 ? 0 : (size_t)ranks->leader->offers[i].mib;
        size_t limit = ranks->at[i].executor.max_task_bytes = mib ? mib << 20 : SIZE_MAX;
        total = limit < SIZE_MAX - total ? total + limit : SIZE_MAX;
        ranks->at[i].homeless.item_bytes = sizeof(struct stay);
        tenancy_add(ranks->tenancy, &ranks->at[i].memory, limit);
    }
    buffers->scratch_limit = ranks->tenancy->at[0].limit == SIZE_MAX ? 0 : total;
    ranks->team.bytes_held = bytes_held;
    return true;
}

static ce_status start(struct attachment *attachment, TaskManager *tm, struct worker *helper) {
    struct ranks *ranks = (struct ranks *)attachment;
    struct team *team = &ranks->team;
    ranks->tm = tm;
    ranks->leader->offers[0].workers = (int)ce_least_(tm->crew.spes, tm->crew.cpus);
    /* Each spawn reads this, so it must share no cache line with what the relay writes. */
    if (!(team->members = memory_allocate((size_t)team->count * sizeof(struct executor *))))
        return error_no_memory();
    for (int i = 0; i < team->count; i++) {
        struct rank *rank = &ranks->at[i];
        struct link_speed link = ranks->leader->job->speeds[i];
        *rank = (struct rank){{fit, submit_to_rank, .prefetch = prefetch, .memory = &rank->memory,
                               .width = ranks->leader->offers[i].workers,
                               .round_trip_ns = RANK_ROUND_TRIP_NS + 2 * link.latency_ns},
                              {HOST_MEMORY, &ranks->carrier, i, link},
                              ranks,
                              .has_gpu = ranks->leader->offers[i].has_gpu};
        team->members[i] = &rank->executor;
        if (i > 0 && !directory_add(&tm->directory, &rank->memory))
            return error_no_memory();
    }
    if (ranks->leader->evicts && !limit_ranks(ranks))
        return error_no_memory();
    if (team_open(team, &tm->placer, &tm->records) != CE_OK)
        return CE_ERR_MEMORY;
    relay_attach(&ranks->relay, tm, helper);
    if (!team_player_open(&ranks->team_player, team, &ranks->relay, ranks->leader))
        return error_no_memory();
    ranks->leader->relay = &ranks->relay;
    ranks->leader->trace = tm->crew.trace;
    int error = thread_start(&ranks->thread, NULL, WORKER_STACK_BYTES, thread_main, &ranks->relay);
    ranks->has_thread = !error;
    return error ? error_set(CE_ERR_BACKEND, "cannot start a thread: %s", strerror(error)) : CE_OK;
}

static void close_ranks(struct attachment *attachment) {
    struct ranks *ranks = (struct ranks *)attachment;
    relay_stop(&ranks->relay);
    if (ranks->has_thread)
        pthread_join(ranks->thread, NULL);
    ranks->leader->relay = NULL;
    for (int i = 0; i < ranks->team.count; i++)
        free(ranks->at[i].homeless.items);
    team_player_close(&ranks->team_player);
    relay_close(&ranks->relay);
    tenancy_close(ranks->tenancy);
    team_close(&ranks->team);
    free(ranks->team.members);
    free(ranks);
}

static void add_totals(struct attachment *attachment, struct totals *totals) {
    const struct ranks *ranks = (struct ranks *)attachment;
    totals->stats.remote_tasks = ranks->relay.helper->tasks_run;
    totals->stats.gpu_tasks += ranks->gpu_pieces; /* a device counts no pieces */
    totals->stats.gathered_bytes = ranks->gathered_bytes + ranks->team_player.traffic.gathered_bytes;
    totals->stats.scattered_bytes = ranks->scattered_bytes + ranks->team_player.traffic.scattered_bytes;
    totals->stats.direct_bytes = ranks->direct_bytes + ranks->team_player.traffic.direct_bytes;
}

static void print_stats(struct attachment *attachment, const ce_stats *stats) {
    const struct ranks *ranks = (struct ranks *)attachment;
    for (const struct rank *rank = ranks->at + 1; rank < ranks->at + ranks->team.count; rank++)
        fprintf(stderr,
                "ceria: rank %d, %d SPEs%s: %" PRIu64
                " tasks; its link takes %.1f us, and carries %.2f GB/s\n",
                rank->memory.index, rank->executor.width, rank->has_gpu ? " and a GPU" : "",
                rank->tasks_run + ranks->team_player.tasks_run[rank->memory.index],
                (double)rank->memory.link.latency_ns / 1e3, 1 / rank->memory.link.ns_per_byte);
    if (ranks->tenancy)
        fprintf(stderr, "ceria: evicted from the ranks: %" PRIu64 " bytes\n", ranks->tenancy->evicted_bytes);
    team_player_print_stats(&ranks->team_player);
    fprintf(stderr, "ceria: split among ranks: %" PRIu64 " tasks\n", stats->split_tasks);
    fprintf(stderr,
            "ceria: moved: %" PRIu64 " bytes from rank 0, %" PRIu64 " to it, %" PRIu64
            " between the others\n",
            stats->scattered_bytes, stats->gathered_bytes, stats->direct_bytes);
}

ce_status ranks_attach(struct machine *machine, struct leader *leader) {
    const char *placement = settings_variable("CERIA_PLACEMENT");
    bool scatters = placement && strcmp(placement, "scatter") == 0;
    if (placement && !scatters && strcmp(placement, "data") != 0)
        return error_set(CE_ERR_USAGE, "CERIA_PLACEMENT: unknown placement '%s'; it must be data or scatter",
                         placement);
    if (!leader)
        return CE_OK;
    struct ranks *ranks =
        memory_allocate_zeroed(sizeof *ranks + (size_t)leader->job->size * sizeof(struct rank));
    if (!ranks)
        return error_no_memory();
    ranks->attachment = (struct attachment){true, start, close_ranks, add_totals, print_stats, NULL};
    ranks->relay.step = step;
    ranks->team = (struct team){.executor = {.submit = submit_to_team, .expect_wait = expect_wait},
                                .count = machine->ranks = leader->job->size,
                                .scatters = scatters,
                                .clock_ns = team_clock_ns};
    struct link_speed slowest = leader->job->speeds[0];
    ranks->carrier =
        (struct carrier){copy,
                         lock,
                         unlock,
                         fence,
                         forget,
                         .latency_ns = slowest.latency_ns,
                         .bytes_per_ns = slowest.ns_per_byte < 1 ? (int64_t)(1 / slowest.ns_per_byte) : 1};
    ranks->leader = leader;
    machine_attach(machine, &ranks->attachment);
    return CE_OK;
}
