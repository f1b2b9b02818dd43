/* Hands one job to an idle thread. Many thieves at one deque take turns, each failing the others; a dealer
 * serves many mailboxes at once. The owner polls one line while dealers contend for the other. */
#ifndef POLICY_MAILBOX_H
#define POLICY_MAILBOX_H

#include "os/cpu.h"
#include "os/lock.h"
#include "tuning.h"

#include <stddef.h>

struct job;

/* Zeroed, it is closed. */
struct mailbox {
    _Alignas(FALSE_SHARING_BYTES) atomic_bool is_open; /* whoever clears this may deliver */
    _Alignas(FALSE_SHARING_BYTES) _Atomic(struct job *) delivery;
};

/* What a rescuer leaves in place of a delivery. */
static inline struct job *mailbox_emptied(struct mailbox *mailbox) {
    return (struct job *)mailbox;
}

/* Owner only. */
static inline void mailbox_open(struct mailbox *mailbox) {
    atomic_store_explicit(&mailbox->is_open, true, memory_order_release);
}

static inline bool mailbox_looks_open(const struct mailbox *mailbox) {
    return atomic_load_explicit(&mailbox->is_open, memory_order_relaxed);
}

/* After true, a dealer must call mailbox_deliver. */
static inline bool mailbox_claim(struct mailbox *mailbox) {
    /* Pairs with mailbox_open, or the owner's clearing of the last delivery could erase this one. */
    return atomic_exchange_explicit(&mailbox->is_open, false, memory_order_acquire);
}

static inline void mailbox_deliver(struct mailbox *mailbox, struct job *job) {
    atomic_store_explicit(&mailbox->delivery, job, memory_order_release);
}

static inline struct job *mailbox_peek(const struct mailbox *mailbox) {
    return atomic_load_explicit(&mailbox->delivery, memory_order_relaxed);
}

/* Owner only, once after each mailbox_open. Returns what was delivered, or NULL. */
static inline struct job *mailbox_close(struct mailbox *mailbox) {
    if (!mailbox_peek(mailbox) && mailbox_claim(mailbox))
        return NULL;
    for (unsigned attempt = 0; !mailbox_peek(mailbox); attempt++)
        back_off(attempt);
    struct job *job = atomic_exchange_explicit(&mailbox->delivery, NULL, memory_order_acquire);
    return job == mailbox_emptied(mailbox) ? NULL : job;
}

/* Takes the job of an owner that may have lost its CPU, or returns NULL. */
static inline struct job *mailbox_rescue(struct mailbox *mailbox) {
    struct job *job = mailbox_peek(mailbox), *emptied = mailbox_emptied(mailbox);
    return job && job != emptied && atomic_compare_exchange_strong(&mailbox->delivery, &job, emptied) ? job
                                                                                                      : NULL;
}

#endif
