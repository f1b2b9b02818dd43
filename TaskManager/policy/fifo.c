/* Cerium's policy: one central queue, in the order in which jobs became ready. */
#include "policy/line.h"
#include "policy/policy.h"

#include <stdlib.h>

static void *fifo_open(const ce_machine *machine) {
    return calloc(1, sizeof(struct line));
}

static void fifo_ready(void *line, int worker, ce_job *job) {
    line_add(line, job);
}

static ce_job *fifo_next(void *line, int worker) {
    return line_take(line, OLDEST);
}

const ce_policy fifo_policy = {.version = CE_POLICY_VERSION,
                               .name = "fifo",
                               .open = fifo_open,
                               .close = free,
                               .ready = fifo_ready,
                               .next = fifo_next};
