#include "mpi/recorded/rank_player.h"

#include "mpi/wire/records.h"

/* A plan with its strands. The relay's lock guards the other fields. */
struct installed_plan {
    struct strand_set set;
    struct rank_player *player;
    uint32_t id;
    int64_t started_runs, ended_runs;
    struct footprint *footprints; /* the plan's, on this rank */
};

/* The head of a message. Its bytes follow, as transfers. */
struct message_record {
    uint32_t id, slot;
    int64_t ordinal;
    bool is_casualty;
};

struct arriving_message {
    struct message_record message;
    uint64_t fence;
};

struct held_run {
    struct installed_plan *installed;
    int64_t ordinal;
    uint64_t fence;
};

static struct installed_plan **place_of(const struct rank_player *player, uint32_t id) {
    return fifo_at(&player->plans, id);
}

static struct transfers *run_transfers_of(const struct rank_player *player) {
    if (!player->run_transfers)
        fatal(FINALIZED_TOO_SOON);
    return player->run_transfers;
}

static void report(struct rank_player *player, int kind, const struct run_report *report, size_t bytes) {
    if (player->take_report)
        player->take_report(player, 0, kind, report);
    else
        memcpy(link_write(player->run_transfers->link, 0, kind, bytes), report, bytes);
}

/* ---- The end of a run ---- */

static bool has_ended(struct installed_plan *installed) {
    struct strand_set *set = &installed->set;
    return progress_has_reached(&set->opened, installed->ended_runs + 1) &&
           strand_set_run(set, installed->ended_runs)->ended ==
               (size_t)set->busy_strands + rank_plan_count(&set->plan, INCOMING);
}

static void end_runs(struct installed_plan *installed) {
    struct rank_player *player = installed->player;
    while (has_ended(installed)) {
        struct rank_run *run = strand_set_run(&installed->set, installed->ended_runs);
        struct run_report ended = {installed->id,  0,    installed->ended_runs++, run->work_ns,
                                   run->tasks_run, CE_OK};
        for (uint32_t i = 0; i < run->change_count; i++)
            task_retire(&player->relay->helper->spawner.stock, run->changes[i].description);
        free(run->changes);
        *run = (struct rank_run){0};
        player->open_runs--;
        report(player, RECORD_RUN_ENDED, &ended, sizeof ended);
    }
}

/* The strand parks after its sends are served, since another thread may then start its next run, which uses
 * the same requests. It parks before it reports, since the set may be freed once the last strand has. */
static bool leave(struct strand_set *set, struct watcher *watcher, int64_t ordinal, int64_t work_ns,
                  uint64_t tasks_run) {
    struct relay *relay = set->relay;
    relay_lock(relay);
    relay_serve_requests(relay);
    bool is_parked = progress_watch(&set->opened, watcher, ordinal + 2);
    struct rank_run *run = strand_set_run(set, ordinal);
    run->ended++;
    run->work_ns += work_ns;
    run->tasks_run += tasks_run;
    end_runs((struct installed_plan *)set);
    relay_unlock(relay);
    return is_parked;
}

static void fail(struct strand_set *set, int64_t ordinal, uint32_t node, const struct ce_task *task) {
    struct installed_plan *installed = (struct installed_plan *)set;
    struct run_report *casualty = or_fatal(calloc(1, sizeof *casualty + ERROR_BYTES));
    char sentence[ERROR_BYTES];
    error_divert(sentence); /* the thread may be in a call that is about to return its own */
    *casualty = (struct run_report){installed->id, node, ordinal, .status = failure_describe(task)};
    size_t bytes = (size_t)(stpcpy(casualty->sentence, ce_error(NULL)) + 1 - (char *)casualty);
    relay_lock(set->relay);
    report(installed->player, RECORD_CASUALTY, casualty, bytes);
    error_divert(NULL);
    relay_unlock(set->relay);
    free(casualty);
}

/* ---- Messages ---- */

/* Number `i` of a message's footprints, the last of which is its copy of the reductions. */
static struct footprint footprint_in(const struct installed_plan *installed, const struct message *message,
                                     uint32_t i) {
    return i < message->footprint_count
               ? installed->footprints[message->first_footprint + i]
               : footprint_of_range(range_of(installed->set.copies + message->copy_at, message->copy_bytes));
}

static uint32_t count_footprints(const struct message *message) {
    return message->footprint_count + (message->copy_bytes > 0);
}

static void send_messages(struct installed_plan *installed, uint32_t first, uint32_t count, int64_t ordinal) {
    for (uint32_t i = first; i < first + count; i++) {
        struct transfers *run_transfers = run_transfers_of(installed->player);
        const struct message *message = rank_plan_at(&installed->set.plan, OUTGOING, i);
        struct message_record *record =
            link_write(run_transfers->link, message->peer, RECORD_MESSAGE, sizeof *record);
        *record = (struct message_record){installed->id, message->slot, ordinal,
                                          strand_set_is_casualty(&installed->set, message->node, ordinal)};
        for (uint32_t j = 0; j < count_footprints(message); j++) {
            struct footprint footprint = footprint_in(installed, message, j);
            transfers_send(run_transfers, message->peer, &footprint);
        }
        link_flush(run_transfers->link);
    }
}

static void send(struct request *request) {
    const struct rank_step *step = CONTAINER_OF(request, struct rank_step, request);
    send_messages((struct installed_plan *)step->set, step->planned.first, step->planned.count,
                  step->ordinal);
}

static bool read_record(void *context, const struct record *record) {
    struct rank_player *player = context;
    if (record->kind == RECORD_BYTES)
        return transfers_read(player->run_transfers, record);
    if (record->kind != RECORD_MESSAGE)
        return player->take_report(player, record->from, record->kind, (const void *)record->body), true;
    const struct message_record *head = (const void *)record->body;
    const struct installed_plan *installed = *place_of(player, head->id);
    const struct message *message = rank_plan_at(&installed->set.plan, INCOMING, head->slot);
    for (uint32_t i = 0; i < count_footprints(message); i++) {
        struct footprint footprint = footprint_in(installed, message, i);
        transfers_expect(player->run_transfers, record->from, &footprint, (HTask){0});
    }
    *(struct arriving_message *)fifo_add(&player->arriving, 1) =
        (struct arriving_message){*head, transfers_fence(player->run_transfers, NULL, INPUTS)};
    return true;
}

static void deliver(struct rank_player *player, struct message_record head) {
    struct installed_plan *installed = *place_of(player, head.id);
    struct strand_set *set = &installed->set;
    const struct message *message = rank_plan_at(&set->plan, INCOMING, head.slot);
    if (head.is_casualty)
        strand_set_note_casualty(set, message->node, head.ordinal);
    send_messages(installed, message->first_forward, message->forward_count, head.ordinal);
    strand_set_raise(player->relay->helper, &set->sources[(uint32_t)set->plan.sizes.strand_count + head.slot],
                     head.ordinal + 1);
    strand_set_run(set, head.ordinal)->ended++;
    end_runs(installed);
}

static bool poll_messages(struct rank_player *player) {
    struct transfers *run_transfers = run_transfers_of(player);
    bool has_news = link_poll(run_transfers->link, read_record, player);
    has_news |= transfers_poll(run_transfers);
    for (struct fifo *arriving = &player->arriving; !fifo_is_empty(arriving); arriving->first++) {
        const struct arriving_message *arriving_message = fifo_at(arriving, arriving->first);
        if (!transfers_have_passed(run_transfers, arriving_message->fence))
            break;
        deliver(player, arriving_message->message);
    }
    return has_news;
}

bool rank_player_step(struct rank_player *player, bool listens) {
    bool has_news = listens && poll_messages(player);
    for (struct fifo *held = &player->held; !fifo_is_empty(held); held->first++, has_news = true) {
        const struct held_run *run = fifo_at(held, held->first);
        if (!transfers_have_passed(player->transfers, run->fence))
            break;
        strand_set_raise(player->relay->helper, &run->installed->set.opened, run->ordinal + 1);
        end_runs(run->installed);
    }
    if (player->run_transfers)
        link_flush(player->run_transfers->link);
    return has_news;
}

/* ---- Addresses ---- */

static void locate_task(struct rank_player *player, struct ce_task *task, struct ce_task *description) {
    for (int list = 0; list < LISTS && player->locate; list++)
        for (uint32_t i = 0; i < task->counts[list]; i++)
            task_buffers(task, list)[i].base =
                (char *)player->locate(player, task_range(description, list, i)).start;
}

static void locate_plan(struct installed_plan *installed) {
    struct rank_player *player = installed->player;
    struct strand_set *set = &installed->set;
    for (uint32_t i = 0; i < rank_plan_count(&set->plan, STEPS); i++)
        if (set->steps[i].task)
            locate_task(player, set->steps[i].task, set->descriptions[set->steps[i].planned.task]);
    for (uint32_t i = 0; i < rank_plan_count(&set->plan, FOOTPRINTS); i++) {
        struct footprint *footprint = &installed->footprints[i];
        *footprint = *(const struct footprint *)rank_plan_at(&set->plan, FOOTPRINTS, i);
        if (player->locate)
            footprint->start = player->locate(player, footprint_hull(footprint)).start;
    }
}

void rank_player_relocate(struct rank_player *player) {
    for (uint32_t id = 0; id < player->plans.end; id++)
        if (*place_of(player, id))
            locate_plan(*place_of(player, id));
}

/* ---- Rank 0's commands ---- */

void rank_player_add_task(struct rank_player *player, struct ce_task *task) {
    *(struct ce_task **)fifo_add(&player->tasks, 1) = task;
}

static struct ce_task *take_task(struct rank_player *player) {
    return *(struct ce_task **)fifo_at(&player->tasks, player->tasks.first++);
}

void rank_player_install(struct rank_player *player, uint32_t id, struct rank_plan *plan) {
    static const struct strand_set_calls calls = {send, fail, leave};
    struct installed_plan *installed = or_fatal(memory_allocate_zeroed(sizeof *installed));
    struct strand_set *set = &installed->set;
    installed->player = player;
    installed->id = id;
    installed->footprints = or_fatal(calloc(rank_plan_count(plan, FOOTPRINTS) + 1, sizeof(struct footprint)));
    set->plan = *plan;
    set->calls = &calls;
    set->relay = player->relay;
    set->descriptions = or_fatal(calloc(rank_plan_count(plan, TASKS) + 1, sizeof(struct ce_task *)));
    for (uint32_t i = 0; i < rank_plan_count(plan, TASKS); i++)
        set->descriptions[i] = take_task(player);
    strand_set_open(set);
    locate_plan(installed);
    while (player->plans.end <= id)
        *(struct installed_plan **)fifo_add(&player->plans, 1) = NULL;
    *place_of(player, id) = installed;
    report(player, RECORD_READY, &(struct run_report){.id = id}, sizeof(struct run_report));
}

void rank_player_start_run(struct rank_player *player, const struct start_record *record) {
    struct installed_plan *installed = *place_of(player, record->id);
    int64_t ordinal = installed->started_runs++;
    struct rank_run *run = strand_set_run(&installed->set, ordinal);
    run->sequence = record->sequence;
    run->inherits = record->inherits;
    if ((run->change_count = record->change_count) > 0)
        run->changes = or_fatal(calloc(run->change_count, sizeof *run->changes));
    for (uint32_t i = 0; i < record->change_count; i++) {
        struct ce_task *description = take_task(player);
        locate_task(player, description, description);
        run->changes[i] = (struct change){record->nodes[i], description};
    }
    for (uint32_t i = 0; i < record->skip_count; i++)
        strand_set_note_casualty(&installed->set, record->nodes[record->change_count + i], ordinal);
    player->open_runs++;
    *(struct held_run *)fifo_add(&player->held, 1) =
        (struct held_run){installed, ordinal, transfers_fence(player->transfers, NULL, INPUTS)};
}

void rank_player_drop(struct rank_player *player, uint32_t id) {
    struct installed_plan *installed = *place_of(player, id);
    strand_set_close(&installed->set);
    free(installed->footprints);
    free(installed);
    *place_of(player, id) = NULL;
}

void rank_player_open(struct rank_player *player, struct relay *relay, struct mpi_job *job) {
    player->relay = relay;
    player->run_transfers = &job->run_transfers;
    player->transfers = &job->transfers;
    player->plans.item_bytes = sizeof(struct installed_plan *);
    player->tasks.item_bytes = sizeof(struct ce_task *);
    player->arriving.item_bytes = sizeof(struct arriving_message);
    player->held.item_bytes = sizeof(struct held_run);
}

void rank_player_close(struct rank_player *player) {
    free(player->plans.items);
    free(player->tasks.items);
    free(player->arriving.items);
    free(player->held.items);
}
