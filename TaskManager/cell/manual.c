/* The commands that a body gives, held to the hardware's rules and to what the task declared. */
#include "cell/check.h"

#include <string.h>

ce_addr ce_entry_addr_(const SchedTask *s, int list, int i, const char *here) {
    struct spu *spu = current_spu;
    const struct task_call *task = &spu->call->task;
    const char *name = list_name(list);
    if (i < 0 || i >= task->counts[list])
        spu_broke_rule(spu, here, "the task has no %s %d", name, i);
    const struct call_entry *entry = &task->entries[(list == INPUTS ? 0 : task->counts[INPUTS]) + i];
    if (!entry->mode.is_remote)
        spu_broke_rule(spu, here, "%s %d is copied to the local store; call ce_remote_%s to get its address",
                       name, i, name);
    return (ce_addr){entry->at.offset +
                     (uint64_t)ce_slice_start_(entry->slice, s->group_x, s->group_y, s->group_z)};
}

struct range manual_declared_range(const struct spu *spu, uintptr_t address, size_t bytes, int first_list,
                                   int end_list) {
    const struct task_call *task = &spu->call->task;
    int end = task->counts[INPUTS] + (end_list > OUTPUTS ? task->counts[OUTPUTS] : 0);
    for (int i = first_list == INPUTS ? 0 : task->counts[INPUTS]; i < end; i++) {
        const struct call_entry *entry = &task->entries[i];
        if (!entry->mode.is_remote && !entry->mode.is_gathered)
            continue;
        struct footprint declared =
            entry_footprint(range_of((void *)entry->at.offset, entry->size), &entry->slice);
        struct range range =
            footprint_is_run(&declared) ? footprint_hull(&declared) : footprint_next_run(&declared, address);
        if (range_holds(range, address, bytes))
            return range;
    }
    return (struct range){0};
}

static bool is_declared(const struct spu *spu, uintptr_t address, size_t bytes, int first_list) {
    return !range_is_empty(manual_declared_range(spu, address, bytes, first_list, LISTS));
}

static bool is_in_a_store(const struct stores *stores, uintptr_t address, size_t bytes) {
    for (int spe = 0; spe < stores->spes; spe++)
        if (range_holds(spu_store_range(&stores->spus[spe]), address, bytes))
            return true;
    return false;
}

static void check_bounds(struct spu *spu, int kind, struct transfer transfer, const char *here) {
    uintptr_t remote = transfer.at[REMOTE];
    size_t bytes = transfer.bytes;
    if (!range_holds(spu_store_range(spu), transfer.at[LOCAL], bytes))
        spu_broke_rule(
            spu, here,
            "the local side of a %s of %zu bytes is outside the local store; take it from ce_ls_alloc",
            verb_of(kind), bytes);
    if (is_declared(spu, remote, bytes, kind & CE_PUT_ ? OUTPUTS : INPUTS) ||
        is_in_a_store(spu->stores, remote, bytes))
        return;
    if (is_declared(spu, remote, bytes, INPUTS))
        spu_broke_rule(spu, here, "a put of %zu bytes would write to an input", bytes);
    spu_broke_rule(
        spu, here,
        "a %s of %zu bytes is outside the remote entries that the task declared, and any SPE's store",
        verb_of(kind), bytes);
}

static void check_transfer(struct spu *spu, int kind, struct transfer transfer, const char *here) {
    size_t bytes = transfer.bytes;
    if (!dma_is_legal(0, bytes))
        spu_broke_rule(spu, here,
                       "illegal size: a %s is 1, 2, 4 or 8 bytes, or a multiple of 16 up to %d, not %zu",
                       verb_of(kind), CE_DMA_MAX_BYTES, bytes);
    if (!dma_is_legal(transfer.at[REMOTE], bytes) || !dma_is_legal(transfer.at[LOCAL], bytes))
        spu_broke_rule(spu, here,
                       "illegal alignment: both addresses of a %s of %zu bytes must be multiples of %zu",
                       verb_of(kind), bytes, bytes < QUADWORD ? bytes : (size_t)QUADWORD);
    if ((transfer.at[LOCAL] - transfer.at[REMOTE]) % QUADWORD)
        spu_broke_rule(spu, here,
                       "illegal alignment: the low four bits of the two addresses of a %s must match",
                       verb_of(kind));
    check_bounds(spu, kind, transfer, here);
}

static struct command *begin(struct spu *spu, int kind, int tag, size_t count, const char *here) {
    if (tag < 0 || tag >= CE_DMA_TAGS)
        spu_broke_rule(spu, here, "illegal tag %d: tags are 0 to %d", tag, CE_DMA_TAGS - 1);
    struct command *command = dma_add(&spu->manual, kind, tag, count);
    if (!command)
        spu_no_memory(spu);
    command->here = here;
    return command;
}

static void submit(struct spu *spu) {
    if (spu->stores->checks)
        watch_command(spu);
    dma_submit(&spu->manual);
}

void ce_dma_(int kind, const void *local, ce_addr remote, size_t bytes, int tag, const char *here) {
    struct spu *spu = current_spu;
    struct transfer transfer = {{(uintptr_t)local, remote.bits}, bytes};
    check_transfer(spu, kind, transfer, here);
    begin(spu, kind, tag, 1, here)->single = transfer;
    submit(spu);
}

void ce_dma_list_(int kind, const void *local, const ce_dma_element *list, size_t count, int tag,
                  const char *here) {
    struct spu *spu = current_spu;
    uintptr_t quadword = (uintptr_t)local;
    if (count > CE_DMA_MAX_LIST)
        spu_broke_rule(spu, here, "illegal size: a list has at most %d elements, not %zu", CE_DMA_MAX_LIST,
                       count);
    if (quadword % QUADWORD)
        spu_broke_rule(spu, here, "illegal alignment: the local side of a list must be a multiple of 16");
    struct command *command = begin(spu, kind, tag, count, here);
    struct transfer *transfers = count > 1 ? command->list : &command->single;
    for (size_t i = 0; i < count; i++) {
        transfers[i] = (struct transfer){{quadword + list[i].remote.bits % QUADWORD, list[i].remote.bits},
                                         list[i].bytes};
        check_transfer(spu, kind, transfers[i], here);
        quadword += round_up(list[i].bytes, QUADWORD);
    }
    submit(spu);
}

/* The tag in `mask` whose last command is the oldest. */
static uint32_t first_to_end(const struct dma *dma, uint32_t mask) {
    for (size_t i = dma->count; i-- > 0 && (mask & (mask - 1));)
        mask &= ~CE_TAG(dma->commands[i].tag);
    return mask;
}

uint32_t ce_dma_wait_(uint32_t mask, bool wants_all, const char *here) {
    struct spu *spu = current_spu;
    if (!wants_all && mask == 0)
        spu_broke_rule(spu, here, "illegal tag mask: a wait for any of no tags would never end");
    if (wants_all)
        dma_wait(&spu->manual, mask);
    else if (!(mask & ~dma_busy_tags(&spu->manual)))
        dma_wait(&spu->manual, first_to_end(&spu->manual, mask));
    return mask & ~dma_busy_tags(&spu->manual);
}

int ce_dma_room_(void) {
    return CE_DMA_QUEUE_DEPTH - current_spu->manual.queued;
}

void manual_end_index(struct spu *spu) {
    const struct command *pending = spu->manual.commands;
    if (spu->stores->checks && spu->manual.count > 0)
        spu_broke_rule(spu, pending->here, "the task ended with this %s still pending; wait for tag %d first",
                       verb_of(pending->kind), pending->tag);
    dma_wait(&spu->manual, UINT32_MAX);
    if (spu->stores->checks)
        store_check_guards(spu);
    store_release(spu, FOR_INDEX);
}

/* ---- Atomic updates ---- */

static void check_line(struct spu *spu, int kind, const void *local, ce_addr remote, const char *here) {
    if (((uintptr_t)local | remote.bits) % LINE_BYTES)
        spu_broke_rule(spu, here, "illegal alignment: both addresses of an atomic %s must be multiples of %d",
                       verb_of(kind), LINE_BYTES);
    struct transfer line = {{(uintptr_t)local, remote.bits}, LINE_BYTES};
    check_bounds(spu, kind, line, here);
    if (spu->stores->checks)
        watch_compare(spu, &(struct command){.kind = kind, .count = 1, .single = line, .here = here});
    traffic_count(&spu->traffic, kind & CE_PUT_, LINE_BYTES);
}

void ce_load_reserve_(void *local, ce_addr remote, const char *here) {
    struct spu *spu = current_spu;
    check_line(spu, CE_GET_, local, remote, here);
    pthread_mutex_lock(&spu->stores->mutex);
    spu->reserved_line = remote.bits;
    memcpy(spu->reserved_bytes, (const void *)spu->reserved_line, LINE_BYTES);
    pthread_mutex_unlock(&spu->stores->mutex);
    memcpy(local, spu->reserved_bytes, LINE_BYTES);
}

/* An ordinary put ends no reservation, so this also compares the bytes with those that were loaded. */
bool ce_store_conditional_(const void *local, ce_addr remote, const char *here) {
    struct spu *spu = current_spu;
    struct stores *stores = spu->stores;
    check_line(spu, CE_PUT_, local, remote, here);
    void *line = (void *)(uintptr_t)remote.bits;
    pthread_mutex_lock(&stores->mutex);
    bool is_reserved =
        spu->reserved_line == remote.bits && memcmp(line, spu->reserved_bytes, LINE_BYTES) == 0;
    if (is_reserved)
        memcpy(line, local, LINE_BYTES);
    for (int i = 0; is_reserved && i < stores->spu_count; i++)
        if (stores->spus[i].reserved_line == remote.bits)
            stores->spus[i].reserved_line = 0;
    spu->reserved_line = 0;
    pthread_mutex_unlock(&stores->mutex);
    return is_reserved;
}
