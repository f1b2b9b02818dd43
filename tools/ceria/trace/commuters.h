/* Sibling tasks that commute on the same output have no edges among them, and yet run one at a time. */
#ifndef CERIA_TRACE_COMMUTERS_H
#define CERIA_TRACE_COMMUTERS_H

#include "events.h"

/* One such output of one task. */
typedef struct Commuter {
    uint32_t task;
    uint32_t group; /* counts from 0, and is the same for those that exclude each other */
    int64_t key;    /* the caller's */
} Commuter;

typedef struct Commuters {
    ARRAY(Commuter) all; /* by task; the caller frees them */
    uint32_t groups;
} Commuters;

Commuters find_commuters(const Trace *trace);

#endif
