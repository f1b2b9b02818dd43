/* A body finds a worker's thread as it would find the program's own, and leaves nothing behind for the next.
 */
#ifndef CORE_MANNERS_H
#define CORE_MANNERS_H

#include "core/worker.h"

/* An SPE's thread keeps to one CPU and blocks signals, and the threads and processes that a body starts would
 * inherit both. Lifting that takes system calls, so it waits for a body that could start any, and then lasts
 * until the thread sleeps. */
void manners_release(struct worker *self);
void manners_confine(struct worker *self);

/* A portable body starts none. */
static inline void manners_before_body(struct worker *self, const ce_definition *definition) {
    if (UNLIKELY(self->is_confined) && !definition->gpu.function)
        manners_release(self);
}

/* Every body starts in the floating-point mode that the opener had at ce_open. */
static inline void manners_after_body(const struct worker *self) {
    if (UNLIKELY(!float_mode_holds(&self->float_mode)))
        fesetmode(&self->float_mode.saved);
}

/* A thread that runs bodies while it waits gets its own mode back afterwards. */
struct own_float_mode {
    bool differs;
    femode_t saved;
};

static inline void manners_begin_wait(const struct worker *self, struct own_float_mode *own) {
    own->differs = !float_mode_holds(&self->float_mode);
    if (UNLIKELY(own->differs)) {
        fegetmode(&own->saved);
        fesetmode(&self->float_mode.saved);
    }
}

static inline void manners_end_wait(const struct own_float_mode *own) {
    if (UNLIKELY(own->differs))
        fesetmode(&own->saved);
}

#endif
