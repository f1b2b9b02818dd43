/* Building a graph: graph.c makes each task's nodes and the edges, and scripts.c their steps. */
#ifndef CERIA_TRACE_BUILDER_H
#define CERIA_TRACE_BUILDER_H

#include "graph.h"

/* A task's nodes all follow its entry and precede its exit. */
typedef struct Ends {
    uint32_t entry, exit;
} Ends;

typedef struct Link {
    uint32_t before, after;
} Link;

typedef struct Builder {
    Graph *graph;
    const Trace *trace;
    Extent extent;
    Ends *ends;        /* for each task */
    uint32_t *node_of; /* for each slice of a task, a post or a task's transfer */
    ARRAY(Link) links;
} Builder;

uint32_t add_join(Builder *builder, uint32_t task);

/* A node for the event, with no work yet. */
uint32_t add_node(Builder *builder, NodeKind kind, uint32_t event);

/* Does nothing if `before` is NONE. */
void add_link(Builder *builder, uint32_t before, uint32_t after);

bool write_scripts(Builder *builder, Problem *problem);

#endif
