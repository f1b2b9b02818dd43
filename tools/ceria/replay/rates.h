/* How quick the links of recorded machines were. */
#ifndef CERIA_REPLAY_RATES_H
#define CERIA_REPLAY_RATES_H

#include "trace/run.h"

typedef enum LinkKind { DEVICE_LINK, RANK_LINK, LINK_KINDS } LinkKind;

/* A transfer takes latency + bytes / bandwidth. */
typedef struct Rate {
    double latency_ns, bytes_per_ns;
    bool is_guess; /* the runtime's, since the traces have no such transfer */
} Rate;

Rate rate_in(const Run *runs, size_t count, LinkKind kind);

#endif
