#include "cell/dma.h"

#include "os/memory.h"
#include "trace/trace.h"

#include <stdlib.h>
#include <string.h>

bool dma_is_legal(uintptr_t address, size_t bytes) {
    if (bytes < QUADWORD)
        return bytes > 0 && (bytes & (bytes - 1)) == 0 && address % bytes == 0;
    return bytes <= CE_DMA_MAX_BYTES && bytes % QUADWORD == 0 && address % QUADWORD == 0;
}

struct command *dma_add(struct dma *dma, int kind, int tag, size_t count) {
    struct command *commands = array_reserve(dma->commands, &dma->capacity, dma->count + 1, sizeof *commands);
    if (!commands)
        return NULL;
    dma->commands = commands;
    struct transfer *list = count > 1 ? malloc(count * sizeof *list) : NULL;
    if (count > 1 && !list)
        return NULL;
    uint64_t serial = ++dma->serial;
    if (kind & CE_BAR_)
        dma->barriers[tag] = serial;
    commands[dma->count] = (struct command){.kind = kind,
                                            .tag = tag,
                                            .serial = serial,
                                            .follows = kind & CE_FENCE_ ? serial : dma->barriers[tag],
                                            .count = count,
                                            .list = list};
    return &commands[dma->count++];
}

static void add(_Atomic uint64_t *counter, uint64_t amount) {
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

void traffic_count(struct traffic *traffic, bool is_put, size_t bytes) {
    add(&traffic->commands[is_put], 1);
    add(&traffic->bytes[is_put], bytes);
}

static void leave_queue(struct dma *dma, struct command *command) {
    dma->queued -= command->is_queued;
    command->is_queued = false;
}

static void run_alone(struct dma *dma, struct command *command) {
    if (command->has_run)
        return;
    if (dma->inspect)
        dma->inspect(dma->context, command, false);
    int from = command_is_put(command) ? LOCAL : REMOTE, to = SIDES - 1 - from;
    const struct transfer *transfer = command_transfers(command);
    for (size_t left = command->count; left > 0; left--, transfer++)
        (command->kind & DMA_PAST_CACHE ? memory_copy_past_cache : memmove)(
            (void *)transfer->at[to], (const void *)transfer->at[from], transfer->bytes);
    command->has_run = true;
    leave_queue(dma, command);
}

void dma_run(struct dma *dma, struct command *command) {
    for (struct command *earlier = dma->commands; !command->has_run && earlier->serial < command->follows;
         earlier++)
        if (earlier->tag == command->tag)
            run_alone(dma, earlier);
    run_alone(dma, command);
}

/* Frees a place in the queue by ending its oldest command. A body's get only gives up its place, so that it
 * still runs as late as it may. A command of the runtime's own is forgotten, since nobody inspects it. */
static void stall(struct dma *dma) {
    struct command *oldest = dma->commands + dma->count;
    for (int found = 0; found < dma->queued; found += oldest->is_queued)
        oldest--;
    if (dma->inspect && !command_is_put(oldest)) {
        leave_queue(dma, oldest);
        return;
    }
    dma_run(dma, oldest);
    if (!dma->inspect) {
        free(oldest->list);
        dma->count--;
        memmove(oldest, oldest + 1, (size_t)(dma->commands + dma->count - oldest) * sizeof *oldest);
    }
}

/* As a trace has it: 1 for the body's queue, which alone is inspected, and 0 for the runtime's. */
static uint64_t queue_number(const struct dma *dma) {
    return dma->inspect != NULL;
}

void dma_submit(struct dma *dma) {
    struct command *latest = &dma->commands[dma->count - 1];
    uint64_t started = dma->lane ? clock_ticks() : 0;
    size_t bytes = 0;
    for (size_t i = 0; i < latest->count; i++)
        bytes += command_transfers(latest)[i].bytes;
    traffic_count(dma->traffic, command_is_put(latest), bytes);
    latest->is_queued = true;
    dma->unawaited_tags |= CE_TAG(latest->tag);
    if (++dma->queued > CE_DMA_QUEUE_DEPTH)
        stall(dma);
    if (!dma->lane)
        return;
    latest = &dma->commands[dma->count - 1]; /* a stall moves it */
    LANE_RECORD(dma->lane, EVENT_DMA, started, HANDLE_FIELDS(trace_subject), (uintptr_t)verb_of(latest->kind),
                clock_ticks() - started, bytes, queue_number(dma), (uint64_t)latest->tag,
                latest->list ? latest->count : 0, latest->follows != 0);
}

void dma_run_puts(struct dma *dma) {
    for (size_t i = dma->count; i-- > 0;)
        if (command_is_put(&dma->commands[i]))
            dma_run(dma, &dma->commands[i]);
}

uint32_t dma_busy_tags(const struct dma *dma) {
    uint32_t tags = 0;
    for (size_t i = 0; i < dma->count; i++)
        tags |= CE_TAG(dma->commands[i].tag);
    return tags;
}

void dma_wait(struct dma *dma, uint32_t tags) {
    uint64_t started = dma->lane ? clock_ticks() : 0;
    for (size_t i = dma->count; i-- > 0;)
        if (tags & CE_TAG(dma->commands[i].tag))
            dma_run(dma, &dma->commands[i]);
    for (size_t i = 0; dma->inspect && i < dma->count; i++)
        if (tags & CE_TAG(dma->commands[i].tag))
            dma->inspect(dma->context, &dma->commands[i], true);
    size_t kept = 0;
    for (size_t i = 0; i < dma->count; i++) {
        if (tags & CE_TAG(dma->commands[i].tag))
            free(dma->commands[i].list);
        else
            dma->commands[kept++] = dma->commands[i];
    }
    dma->count = kept;
    if (dma->lane && tags & dma->unawaited_tags)
        LANE_RECORD(dma->lane, EVENT_DMA_WAIT, started, HANDLE_FIELDS(trace_subject), (uintptr_t) "dma wait",
                    clock_ticks() - started, queue_number(dma), tags);
    dma->unawaited_tags &= ~tags;
}

void dma_abandon(struct dma *dma) {
    while (dma->count > 0)
        free(dma->commands[--dma->count].list);
    dma->queued = 0;
}

static size_t longest_legal(uintptr_t address, size_t bytes) {
    if (address % QUADWORD == 0 && bytes >= QUADWORD)
        return bytes < CE_DMA_MAX_BYTES ? bytes - bytes % QUADWORD : CE_DMA_MAX_BYTES;
    size_t size = QUADWORD / 2;
    while (size > bytes || address % size)
        size /= 2;
    return size;
}

struct transfer rows_take(struct rows *rows) {
    struct transfer row = {{rows->at[LOCAL], rows->at[REMOTE]}, rows->bytes};
    rows->count--;
    bool ends_plane = rows->plane_rows && rows->count % rows->plane_rows == 0;
    for (int side = 0; side < SIDES; side++)
        rows->at[side] +=
            (uintptr_t)(ends_plane ? rows->plane_pitch[side] - (rows->plane_rows - 1) * rows->pitch[side]
                                   : rows->pitch[side]);
    return row;
}

/* What is still to move. */
struct remainder {
    struct transfer row;
    struct rows rows;
};

static bool is_left(const struct remainder *rest) {
    return rest->row.bytes > 0 || (rest->rows.count > 0 && rest->rows.bytes > 0);
}

static struct transfer take_legal(struct remainder *rest) {
    struct transfer row = rest->row.bytes ? rest->row : rows_take(&rest->rows);
    size_t bytes = longest_legal(row.at[REMOTE], row.bytes);
    rest->row = (struct transfer){{row.at[LOCAL] + bytes, row.at[REMOTE] + bytes}, row.bytes - bytes};
    row.bytes = bytes;
    return row;
}

bool dma_move(struct dma *dma, int kind, int tag, struct rows rows) {
    size_t longest_list = rows.count > 1 ? CE_DMA_MAX_LIST : 1;
    for (struct remainder rest = {.rows = rows}; is_left(&rest);) {
        size_t count = 0;
        for (struct remainder ahead = rest; count < longest_list && is_left(&ahead); count++)
            take_legal(&ahead);
        struct command *command = dma_add(dma, kind, tag, count);
        if (!command)
            return false;
        struct transfer *transfers = command->list ? command->list : &command->single;
        for (size_t i = 0; i < count; i++)
            transfers[i] = take_legal(&rest);
        dma_submit(dma);
    }
    return true;
}
