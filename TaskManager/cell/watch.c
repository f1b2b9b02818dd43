/* The checker of a body's pending commands. A get's target holds poison and a put's source has a copy in the
 * shadow, so a store into either shows when the command runs. */
#include "cell/poison.h"
#include "cell/spu.h"

#include <string.h>

static struct range side_of(const struct transfer *transfer, int side) {
    return (struct range){transfer->at[side], transfer->at[side] + transfer->bytes};
}

static bool ascends(const struct command *command, int side) {
    for (size_t i = 1; i < command->count; i++)
        if (command->list[i].at[side] < side_of(&command->list[i - 1], side).end)
            return false;
    return true;
}

static bool overlap(const struct command *a, const struct command *b, int side) {
    const struct transfer *ours = command_transfers(a), *theirs = command_transfers(b);
    bool both_ascend = ascends(a, side) && ascends(b, side);
    for (size_t i = 0, first = 0; i < a->count; i++) {
        struct range range = side_of(&ours[i], side);
        while (both_ascend && first < b->count && side_of(&theirs[first], side).end <= range.start)
            first++;
        for (size_t j = first; j < b->count && !(both_ascend && theirs[j].at[side] >= range.end); j++)
            if (!range_is_empty(range_intersection(range, side_of(&theirs[j], side))))
                return true;
    }
    return false;
}

static char *shadow_of(const struct spu *spu, const struct transfer *transfer) {
    return spu->shadow + (transfer->at[LOCAL] - (uintptr_t)spu->store);
}

static void check_untouched(struct spu *spu, const struct command *command) {
    const struct transfer *transfer = command_transfers(command);
    for (size_t left = command->is_watched ? command->count : 0; left > 0; left--, transfer++) {
        const void *local = (const void *)transfer->at[LOCAL];
        poison_permit_reads(local, transfer->bytes);
        if (command_is_put(command) ? memcmp(local, shadow_of(spu, transfer), transfer->bytes) != 0
                                    : poison_find_damage(local, transfer->bytes) != NULL)
            spu_broke_rule(spu, command->here,
                           "a store into the buffer of this %s while it was pending; wait for tag %d first",
                           command_is_put(command) ? "put" : "get", command->tag);
    }
}

/* A put's source stays guarded until the wait, since the body cannot know that the put has run. */
void watch_inspect(void *spu, struct command *command, bool is_waited_for) {
    if (is_waited_for == command_is_put(command)) {
        check_untouched(spu, command);
        command->is_watched = false;
    }
}

static void compare(struct spu *spu, struct command *earlier, const struct command *command) {
    bool shares_local = overlap(earlier, command, LOCAL);
    bool conflicts_here = shares_local && !(command_is_put(earlier) && command_is_put(command));
    bool conflicts_there =
        (command_is_put(earlier) || command_is_put(command)) && overlap(earlier, command, REMOTE);
    if ((conflicts_here || conflicts_there) && !command_follows(command, earlier))
        spu_broke_rule(
            spu, command->here,
            "this %s and the pending %s at %s overlap in %s, and are unordered; wait between them, or "
            "give them one tag and a fence",
            command_is_put(command) ? "put" : "get", command_is_put(earlier) ? "put" : "get", earlier->here,
            conflicts_here ? "the local store" : "main memory");
    /* The new command is about to take over the guarding of those bytes. */
    if (conflicts_here)
        dma_run(&spu->manual, earlier);
    if (shares_local)
        check_untouched(spu, earlier);
    earlier->is_watched &= !conflicts_here;
}

void watch_compare(struct spu *spu, const struct command *command) {
    for (size_t i = 0; i < spu->manual.count; i++)
        if (&spu->manual.commands[i] != command)
            compare(spu, &spu->manual.commands[i], command);
}

void watch_command(struct spu *spu) {
    struct command *command = &spu->manual.commands[spu->manual.count - 1];
    watch_compare(spu, command);
    const struct transfer *transfer = command_transfers(command);
    for (size_t left = command->count; left > 0; left--, transfer++) {
        void *local = (void *)transfer->at[LOCAL];
        if (command_is_put(command)) {
            memcpy(shadow_of(spu, transfer), local, transfer->bytes);
        } else {
            poison_fill(local, transfer->bytes, POISON_WORD);
            poison_forbid_reads(local, transfer->bytes);
        }
    }
    command->is_watched = true;
}
