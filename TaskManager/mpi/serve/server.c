#include "mpi/serve/server.h"

#include "core/api/manager.h"
#include "core/task/reduce.h"
#include "mpi/recorded/rank_player.h"
#include "mpi/serve/mirror.h"
#include "mpi/wire/names.h"
#include "mpi/wire/pack.h"

struct server {
    struct attachment attachment;
    struct relay relay;
    TaskManager *tm; /* NULL until it serves */
    struct link *link;
    struct transfers *transfers;
    struct mirror mirror;
    struct rank_player rank_player;
    struct fifo names;
    struct job *parked, **end_of_parked; /* tasks whose bytes are on their way */
    int tasks, started;
    uint32_t sequence;
    bool is_closing, is_abandoned;
    bool is_stranded; /* with work that was abandoned: it only ends the transfers that others wait for */
};

/* A task that this rank lacks has a stand-in, which only fails. */
struct stand_in {
    ce_definition definition;
    ce_identity_ identity;
    char name[];
};

struct name {
    const ce_definition *definition, *on_leader;
    const char *fault;
};

/* ---- Memory ---- */

/* With a GPU, this rank's manager has a memory of its own to take the bytes from. */
static void take_from_gpu(struct server *server, struct footprint footprint, ce_access access,
                          bool needs_bytes) {
    struct directory *directory = server->tm->crew.directory;
    if (directory && ((!needs_bytes && directory_discard(directory, footprint) != CE_OK) ||
                      directory_send_home(directory, footprint, access) != CE_OK))
        fatal(ce_error(NULL));
}

static bool is_quiet(const struct server *server) {
    return server->tasks == 0 && transfers_are_idle(server->transfers) &&
           rank_player_is_quiet(&server->rank_player);
}

/* False if it has to wait until nothing uses this rank's addresses. What it waits for was ordered earlier,
 * on every rank, so no two ranks wait for each other. */
static bool cover(struct server *server, struct range range) {
    if (mirror_cover(&server->mirror, range, false))
        return true;
    if (server->is_stranded) { /* the old windows stay in place for their users */
        mirror_open(&server->mirror);
        return mirror_cover(&server->mirror, range, false);
    }
    if (!is_quiet(server))
        return false;
    take_from_gpu(server, footprint_of_range(ALL_BYTES), CE_READ_WRITE, true);
    mirror_cover(&server->mirror, range, true);
    rank_player_relocate(&server->rank_player);
    return true;
}

static bool move(struct server *server, const struct move_record *record, bool sends) {
    struct footprint here = record->footprint;
    if (!cover(server, footprint_hull(&here)))
        return false;
    mirror_expect(&server->mirror, &here);
    here.start = mirror_locate(&server->mirror, footprint_hull(&here)).start;
    if (record->may_overlap && transfers_are_filling(server->transfers, &here))
        return false;
    take_from_gpu(server, here, sends ? CE_READ : CE_READ_WRITE, sends);
    if (sends)
        transfers_send(server->transfers, (int)record->peer, &here);
    else
        transfers_expect(server->transfers, (int)record->peer, &here, record->subject);
    return true;
}

/* ---- Tasks ---- */

/* Before the first task. Widths round differently, so a result would depend on where its task ran. */
static void set_width(TaskManager *tm, int simd_bits) {
    tm->crew.simd_level = simd_bits / 256;
    for (int seat = SEAT_PPE; seat < tm->crew.seats; seat++)
        tm->crew.seated[seat]->simd_level = tm->crew.simd_level;
}

static void learn_name(struct server *server, const struct name_record *record) {
    struct name name = {task_named(record->name), record->on_leader, NULL};
    if (!name.definition || fingerprint_of_task(name.definition) != record->fingerprint) {
        name.fault = name.definition ? "the file that defines it is from a different build"
                                     : "no file that this rank has loaded defines it";
        struct stand_in *stand_in = or_fatal(calloc(1, sizeof *stand_in + strlen(record->name) + 1));
        stand_in->definition.name = memcpy(stand_in->name, record->name, strlen(record->name));
        stand_in->definition.identity = &stand_in->identity;
        name.definition = &stand_in->definition;
    }
    *(struct name *)fifo_add(&server->names, 1) = name;
}

static void report(struct server *server, struct ce_task *task) {
    const struct errand *errand = errand_of(&server->relay, task);
    ce_status status = task_failure(task) ? failure_describe(task) : CE_OK;
    const char *rest = status != CE_OK ? ce_error(NULL) : errand->copies;
    size_t bytes = status != CE_OK ? strlen(rest) + 1 : rest ? reduction_all_copy_bytes(task) : 0;
    struct ended_record *ended = link_write(server->link, 0, RECORD_ENDED, sizeof *ended + bytes);
    *ended = (struct ended_record){task->details->orders.alias.slot, errand->spent_ns, status};
    if (bytes > 0)
        memcpy(ended->rest, rest, bytes);
    free(errand->copies);
    task_retire(&server->relay.helper->spawner.stock, task);
    server->tasks--;
}

static void locate_entries(struct server *server, struct ce_task *task) {
    FOR_EACH_ACCESS (access, task, WHOLE_TASK) {
        if (!access.needs_old_bytes && task->details->options.is_sliced)
            FOR_EACH_FOOTPRINT (walk, task, access)
                mirror_expect(&server->mirror, &walk.footprint);
        task_buffers(task, access.list)[access.i].base =
            (char *)mirror_locate(&server->mirror, access.entry).start;
    }
}

/* Returns the fault of a combiner that this rank lacks, or NULL. The latest name counts, since a plug-in may
 * have taken another's addresses. */
static const char *locate_combiners(struct server *server, struct ce_task *task) {
    for (uint32_t i = 0; i < task->counts[OUTPUTS] && task->details->options.reduces; i++) {
        struct entry_mode *mode = &task->details->lists[OUTPUTS].modes[i];
        if (!mode->combiner)
            continue;
        const struct name *name = fifo_at(&server->names, server->names.end - 1);
        while (name->on_leader != mode->combiner)
            name--;
        if (name->fault)
            return "the file that defines its combiner is missing, or is from a different build";
        mode->combiner = name->definition;
    }
    return NULL;
}

static void use_own_copies(struct server *server, struct ce_task *task) {
    char *copy = errand_of(&server->relay, task)->copies =
        or_fatal(memory_allocate(reduction_all_copy_bytes(task)));
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; copy += reduction_copy_bytes(task, i++)) {
        if (reduction_copy_bytes(task, i) > 0) {
            task_buffers(task, OUTPUTS)[i].base = copy;
            reduction_fill(reduction_of(task_mode(task, OUTPUTS, i)), task_buffers(task, OUTPUTS)[i]);
        }
    }
}

/* A piece is not divided further. */
static int place_for(const struct server *server, struct ce_task *task, struct piece piece) {
    int gpus = server->tm->machine.gpus;
    if (gpus == 0)
        return CE_ANY;
    if (task->definition->loops[0] && !relay_suits_gpu(&server->relay, task, piece))
        return CE_SPE_ANY;
    return gpus > 1 && piece.end == 0 ? CE_GPU_ANY : CE_GPU(0);
}

static bool cover_entries(struct server *server, const struct run_record *record) {
    for (uint32_t i = 0; i < record->counts[INPUTS] + record->counts[OUTPUTS]; i++)
        if (!cover(server, buffer_range(packed_entries(record)[i])))
            return false;
    return true;
}

static bool receive_task(struct server *server, const struct run_record *record) {
    if (!cover_entries(server, record))
        return false;
    struct spawner *spawner = &server->relay.helper->spawner;
    const struct name *name = fifo_at(&server->names, record->name);
    struct ce_task *task = unpack_task(spawner, record, name->definition);
    locate_entries(server, task);
    const char *fault = name->fault ? name->fault : locate_combiners(server, task);
    if (!fault && record->piece.end > 0 && record->options.reduces)
        use_own_copies(server, task);
    task->job.sequence = ++server->sequence;
    task->job.place = (int16_t)place_for(server, task, record->piece);
    ce_status status =
        fault ? error_set(CE_ERR_BACKEND, "%s", fault) : admit_task(&server->tm->placer, spawner, task);
    if (status != CE_OK)
        failure_raise_because(task, status, "");
    errand_of(&server->relay, task)->fence = transfers_fence(server->transfers, task, INPUTS);
    task->job.next = NULL;
    *server->end_of_parked = &task->job;
    server->end_of_parked = &task->job.next;
    server->tasks++;
    return true;
}

static void start_parked(struct server *server) {
    struct job **link = &server->parked;
    for (struct job *job; (job = *link);) {
        struct ce_task *task = (struct ce_task *)job;
        if (!transfers_have_passed(server->transfers, errand_of(&server->relay, task)->fence)) {
            link = &job->next;
            continue;
        }
        *link = job->next;
        if (task_failure(task))
            report(server, task);
        else
            relay_start(&server->relay, task, server->started++ < server->tm->machine.spes);
    }
    server->end_of_parked = link;
}

/* ---- Recorded graphs ---- */

static struct range locate(struct rank_player *rank_player, struct range range) {
    return mirror_locate(&CONTAINER_OF(rank_player, struct server, rank_player)->mirror, range);
}

static bool receive_description(struct server *server, const struct run_record *record) {
    if (!cover_entries(server, record))
        return false;
    const struct name *name = fifo_at(&server->names, record->name);
    struct ce_task *task = unpack_task(&server->relay.helper->spawner, record, name->definition);
    const char *fault = name->fault ? name->fault : locate_combiners(server, task);
    if (fault)
        failure_raise_because(task, error_set(CE_ERR_BACKEND, "%s", fault), "");
    rank_player_add_task(&server->rank_player, task);
    return true;
}

/* A message's footprint may span several entries. */
static bool receive_rank_plan(struct server *server, const struct rank_plan_record *record) {
    struct rank_plan rank_plan;
    rank_plan_unpack(&rank_plan, (const char *)(record + 1));
    for (uint32_t i = 0; i < rank_plan_count(&rank_plan, FOOTPRINTS); i++) {
        const struct footprint *footprint = rank_plan_at(&rank_plan, FOOTPRINTS, i);
        if (!cover(server, footprint_hull(footprint)))
            return rank_plan_close(&rank_plan), false;
        mirror_expect(&server->mirror, footprint);
    }
    rank_player_install(&server->rank_player, record->id, &rank_plan);
    return true;
}

/* ---- The step ---- */

static bool brings_work(int kind) {
    return kind == RECORD_RUN || kind == RECORD_DESCRIPTION || kind == RECORD_RANK_PLAN ||
           kind == RECORD_START_RUN || kind == RECORD_DROP;
}

static bool obey(void *context, const struct record *record) {
    struct server *server = context;
    const void *body = record->body;
    server->is_stranded |= (server->tasks > 0 || !rank_player_is_quiet(&server->rank_player)) &&
                           link_ends_with(server->link, 0, RECORD_ABANDON);
    if (server->is_stranded && brings_work(record->kind))
        return true;
    switch (record->kind) {
    case RECORD_BYTES:
        return transfers_read(server->transfers, record);
    case RECORD_SEND:
    case RECORD_EXPECT:
        return move(server, body, record->kind == RECORD_SEND);
    case RECORD_RUN:
        return receive_task(server, body);
    case RECORD_DESCRIPTION:
        return receive_description(server, body);
    case RECORD_RANK_PLAN:
        return receive_rank_plan(server, body);
    case RECORD_START_RUN:
        rank_player_start_run(&server->rank_player, body);
        return true;
    case RECORD_DROP:
        rank_player_drop(&server->rank_player, ((const struct rank_plan_record *)body)->id);
        return true;
    case RECORD_WIDTH:
        set_width(server->tm, *(const int *)body);
        return true;
    case RECORD_NAME:
        learn_name(server, body);
        return true;
    case RECORD_FORGET:
        if (!transfers_are_idle(server->transfers)) /* some may be of those bytes */
            return false;
        mirror_forget(&server->mirror, *(const struct range *)body);
        return true;
    default:
        server->is_closing = true;
        server->is_abandoned = record->kind == RECORD_ABANDON;
        return true;
    }
}

static bool step(struct relay *relay, bool listens) {
    struct server *server = CONTAINER_OF(relay, struct server, relay);
    if (!server->tm)
        return false;
    struct job *job = arrivals_take(&relay->arrivals);
    bool has_news = job;
    for (struct job *next; job; job = next, server->started--) {
        next = job->next;
        report(server, (struct ce_task *)job);
    }
    link_flush(server->link);
    if (listens) {
        has_news |= link_poll(server->link, obey, server);
        has_news |= transfers_poll(server->transfers);
    }
    if (has_news)
        start_parked(server);
    has_news |=
        rank_player_step(&server->rank_player, listens && !rank_player_is_quiet(&server->rank_player));
    link_flush(server->link);
    relay->is_busy = !is_quiet(server);
    relay_note_moving(relay,
                      !transfers_are_idle(server->transfers) || rank_player_is_moving(&server->rank_player));
    if (server->is_closing && transfers_are_idle(server->transfers))
        relay_stop(relay);
    return has_news;
}

static ce_status start(struct attachment *attachment, TaskManager *tm, struct worker *helper) {
    relay_attach(&((struct server *)attachment)->relay, tm, helper);
    return CE_OK;
}

/* The server outlives its manager. */
static void detach(struct attachment *attachment) {}

struct server *server_open(struct mpi_job *job) {
    struct server *server = or_fatal(memory_allocate_zeroed(sizeof *server));
    server->attachment = (struct attachment){true, start, .close = detach};
    server->relay.step = step;
    server->link = &job->link;
    server->transfers = &job->transfers;
    server->names.item_bytes = sizeof(struct name);
    server->end_of_parked = &server->parked;
    mirror_open(&server->mirror);
    server->rank_player.locate = locate;
    rank_player_open(&server->rank_player, &server->relay, job);
    return server;
}

void server_close(struct server *server) {
    for (uint64_t i = 0; i < server->names.end; i++) {
        const struct name *name = fifo_at(&server->names, i);
        if (name->fault)
            free((void *)name->definition);
    }
    free(server->names.items);
    rank_player_close(&server->rank_player);
    mirror_close(&server->mirror);
    relay_close(&server->relay);
    free(server);
}

struct attachment *server_attachment(struct server *server) {
    return &server->attachment;
}

struct relay *server_relay(struct server *server) {
    return &server->relay;
}

/* The PPE counts as asleep meanwhile, which gives its CPU to the last SPE. */
bool server_serve(struct server *server, TaskManager *tm, bool is_limited) {
    server->tm = tm;
    server->mirror.is_frugal = is_limited;
    transfers_trace(server->transfers, tm->crew.trace);
    relay_unlock(&server->relay);
    idle_prepare(&tm->crew.seated[SEAT_PPE]->sleeper, NULL, false);
    relay_serve(&server->relay, NULL, NULL);
    idle_cancel(&tm->crew.seated[SEAT_PPE]->sleeper);
    relay_lock(&server->relay);
    transfers_trace(server->transfers, NULL);
    return !server->is_abandoned;
}
