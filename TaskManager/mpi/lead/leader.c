#include "mpi/lead/leader.h"

#include "mpi/wire/gather.h"
#include "mpi/wire/names.h"
#include "mpi/wire/pack.h"

#include <sched.h>
#include <stdio.h>

struct name {
    struct range range; /* one byte, at the definition's serial number */
    uint32_t number;
};

static struct link *link_of(const struct leader *leader) {
    if (!leader->link)
        fatal(FINALIZED_TOO_SOON);
    return leader->link;
}

static void broadcast(struct leader *leader, int kind, const void *body, size_t bytes) {
    for (int rank = 1; rank < leader->job->size; rank++) {
        void *record = link_write(link_of(leader), rank, kind, bytes);
        if (bytes > 0)
            memcpy(record, body, bytes);
    }
}

/* ---- Commands ---- */

static struct range key_of(const ce_definition *definition) {
    return (struct range){identity_serial(definition), identity_serial(definition) + 1};
}

static const struct name *name_of(struct leader *leader, const ce_definition *definition) {
    return range_map_first(&leader->names, key_of(definition));
}

static ce_status introduce(struct leader *leader, const ce_definition *definition) {
    if (name_of(leader, definition))
        return CE_OK;
    const ce_definition *exported = task_named(definition->name);
    if (exported && exported->identity != definition->identity)
        return error_set(
            CE_ERR_USAGE,
            "other ranks find a task by its name, and an earlier library has one of that name: rename one");
    if (!exported)
        return error_set(CE_ERR_USAGE,
                         "other ranks cannot find it, because the program does not export ce_task_%s; link "
                         "with the flags in ceria.pc, and do not hide the symbol",
                         definition->name);
    struct name *name = range_map_piece(&leader->names, key_of(definition));
    if (!name)
        return error_no_memory();
    name->number = (uint32_t)leader->names.count - 1;
    struct name_record head = {fingerprint_of_task(definition), definition};
    for (int rank = 1; rank < leader->job->size; rank++) {
        struct name_record *record =
            link_write(link_of(leader), rank, RECORD_NAME, sizeof head + strlen(definition->name) + 1);
        *record = head;
        stpcpy(record->name, definition->name);
    }
    return CE_OK;
}

ce_status leader_introduce(struct leader *leader, const struct ce_task *task) {
    ce_status status = introduce(leader, task->definition);
    for (uint32_t i = 0; i < task->counts[OUTPUTS] && task->details->options.reduces; i++)
        if (status == CE_OK && task_mode(task, OUTPUTS, i).combiner)
            status = introduce(leader, task_mode(task, OUTPUTS, i).combiner);
    return status;
}

static void write_move(struct link *link, int rank, int kind, struct move_record move) {
    *(struct move_record *)link_write(link, rank, kind, sizeof move) = move;
}

/* Bytes may be behind a report in a rank's stream, so that is read too, and kept for the next poll. */
static bool hold_news(void *context, const struct record *record) {
    struct leader *leader = context;
    if (record->kind == RECORD_BYTES)
        return transfers_read(leader->transfers, record);
    struct record *held = fifo_add(&leader->held_reports, 1);
    *held = *record;
    held->body = memcpy(or_fatal(malloc(record->bytes)), record->body, record->bytes);
    return true;
}

void leader_settle(struct leader *leader) {
    leader->has_settled = true;
    for (link_flush(link_of(leader)); !transfers_are_idle(leader->transfers);)
        if (!link_poll(leader->link, hold_news, leader) && !transfers_poll(leader->transfers))
            sched_yield();
}

void leader_move(struct leader *leader, int to, int from, const struct footprint *footprint) {
    struct link *link = link_of(leader);
    if (from == 0 && leader->evicts && transfers_are_filling(leader->transfers, footprint))
        leader_settle(leader);
    if (to == 0 && leader->trace && !leader->transfers->lane)
        transfers_trace(leader->transfers, leader->trace);
    if (to == 0)
        transfers_expect(leader->transfers, from, footprint, trace_subject);
    else
        write_move(link, to, RECORD_EXPECT,
                   (struct move_record){*footprint, from, trace_subject, leader->evicts});
    if (from == 0)
        transfers_send(leader->transfers, to, footprint);
    else
        write_move(link, from, RECORD_SEND,
                   (struct move_record){*footprint, to, .may_overlap = leader->evicts});
}

void leader_run(struct leader *leader, int rank, struct ce_task *task, struct piece piece) {
    pack_task(link_of(leader), rank, RECORD_RUN, task, piece, name_of(leader, task->definition)->number);
    leader->running++;
}

void leader_describe(struct leader *leader, int rank, struct ce_task *task, struct piece piece) {
    pack_task(link_of(leader), rank, RECORD_DESCRIPTION, task, piece,
              name_of(leader, task->definition)->number);
}

void *leader_write(struct leader *leader, int rank, int kind, size_t bytes) {
    return link_write(link_of(leader), rank, kind, bytes);
}

void leader_forget(struct leader *leader, int rank, struct range range) {
    if (leader->link)
        *(struct range *)link_write(leader->link, rank, RECORD_FORGET, sizeof range) = range;
}

bool leader_flush(struct leader *leader) {
    if (leader->link)
        link_flush(leader->link);
    return leader->link && !transfers_are_idle(leader->transfers);
}

static bool read_news(void *context, const struct record *record) {
    struct leader *leader = context;
    if (record->kind == RECORD_BYTES)
        return transfers_read(leader->transfers, record);
    struct ended_record *ended = (void *)record->body;
    leader->running--;
    leader->land(leader->context, record->from, ended);
    return true;
}

bool leader_poll(struct leader *leader, report_reader *land, void *context) {
    bool has_news = leader->has_settled;
    leader->has_settled = false;
    if (leader->running == 0 && (!leader->link || transfers_are_idle(leader->transfers)))
        return has_news;
    leader->land = land;
    leader->context = context;
    for (struct fifo *held = &leader->held_reports; !fifo_is_empty(held); held->first++) {
        const struct record *record = fifo_at(held, held->first);
        read_news(leader, record);
        free(record->body);
    }
    has_news |= link_poll(link_of(leader), read_news, leader);
    return transfers_poll(leader->transfers) || has_news;
}

/* ---- Opening and closing ---- */

static void note_opened(struct leader *leader, int rank, const struct opened_record *opened) {
    leader->offers[rank] = opened->offer;
    leader->evicts |= opened->offer.mib > 0;
    leader->simd_bits = (int)ce_least_(leader->simd_bits, opened->simd_bits);
    if (opened->status != CE_OK && leader->status == CE_OK)
        leader->status = error_set(opened->status, "on rank %d, %s", rank, opened->sentence);
}

/* Tasks that end now were abandoned. */
static bool read_answer(void *context, const struct record *record) {
    struct leader *leader = context;
    if (record->kind == RECORD_BYTES)
        return transfers_read(leader->transfers, record);
    if (record->kind == RECORD_OPENED)
        note_opened(leader, record->from, (const void *)record->body);
    leader->awaited -= record->kind != RECORD_ENDED;
    return true;
}

static void ask_all(struct leader *leader, int kind, const void *body, size_t bytes) {
    broadcast(leader, kind, body, bytes);
    leader->awaited = leader->job->size - 1;
    link_await(leader->link, read_answer, leader, &leader->awaited);
}

ce_status leader_open(struct mpi_job *job, const ce_options *options) {
    struct leader *leader = job->leader =
        memory_allocate_zeroed(sizeof *leader + (size_t)job->size * sizeof(struct rank_offer));
    if (!leader)
        return error_no_memory();
    *leader = (struct leader){.job = job,
                              .link = &job->link,
                              .transfers = &job->transfers,
                              .names.item_bytes = sizeof(struct name),
                              .held_reports.item_bytes = sizeof(struct record),
                              .simd_bits = INT32_MAX};
    leader->status = job_read_limit(&leader->offers[0].mib);
    leader->evicts = leader->offers[0].mib > 0;
    struct open_record open = {.workers = options->workers,
                               .device_mib = options->device_mib,
                               .rank_mib = leader->offers[0].mib,
                               .traces = options->trace};
    snprintf(open.policy, sizeof open.policy, "%s", options->policy ? options->policy : "");
    snprintf(open.device, sizeof open.device, "%s", options->device ? options->device : "");
    ask_all(leader, RECORD_OPEN, &open, sizeof open);
    return leader->status;
}

void leader_set_width(struct leader *leader, int simd_bits) {
    broadcast(leader, RECORD_WIDTH, &simd_bits, sizeof simd_bits);
}

void leader_close(struct leader *leader) {
    if (leader->link)
        ask_all(leader, RECORD_CLOSE, NULL, 0);
    for (int rank = 1; leader->link && leader->trace && rank < leader->job->size; rank++)
        gather_trace(leader->link, rank, leader->trace);
    if (leader->link)
        transfers_trace(leader->transfers, NULL);
    leader->job->leader = NULL;
    range_map_close(&leader->names);
    free(leader->held_reports.items);
    free(leader);
}

/* A process that is exiting keeps the lock, which stops its other threads short of MPI. */
void leader_abandon(struct leader *leader, bool is_exiting) {
    struct relay *relay = leader->relay;
    relay_lock(relay);
    ask_all(leader, RECORD_ABANDON, NULL, 0);
    while (!fifo_is_empty(&leader->transfers->expected))
        transfers_poll(leader->transfers);
    leader->link = NULL;
    if (!is_exiting)
        relay_unlock(relay);
}
