#include "core/manners.h"

#include "core/manager.h"
#include "os/thread.h"

static void set_confined(struct worker *self, bool is_confined) {
    const struct machine *machine = &self->tm->machine;
    self->is_confined = is_confined;
    if (machine->place_thread)
        machine->place_thread(machine->state, self->seat - SEAT_FIRST_SPE, is_confined);
}

RARE void manners_release(struct worker *self) {
    pthread_sigmask(SIG_SETMASK, &self->tm->blocked_signals, NULL);
    set_confined(self, false);
}

void manners_confine(struct worker *self) {
    if (self->role != ROLE_SPE || self->is_confined || self->scope->parent)
        return;
    thread_block_signals(NULL);
    set_confined(self, true);
}
