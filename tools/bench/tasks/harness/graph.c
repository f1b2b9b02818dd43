#include "graph.h"

#include "common/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

task_graph graph;

static task_graph lay_out(pattern shape, int nodes, int workers) {
    int side = (int)sqrt(nodes);
    switch (shape) {
    case FLAT:
        return (task_graph){.rows = 1, .width = nodes, .row_mask = 0};
    case CHAIN:
        return (task_graph){.rows = nodes, .width = 1, .row_mask = 0};
    case WAVE:
        return (task_graph){.rows = side, .width = side, .row_mask = -1};
    default:
        return (task_graph){.rows = nodes / workers, .width = workers, .row_mask = 1};
    }
}

static int rows_of_cells(void) {
    return graph.row_mask < 0 || graph.rows <= graph.row_mask ? graph.rows : graph.row_mask + 1;
}

void create_graph(pattern shape, int nodes, int workers) {
    graph = lay_out(shape, nodes, workers);
    graph.shape = shape;
    graph.butterfly_stages = workers > 2 ? (int)ceil(log2(workers)) : 1;
    graph.cell_count = (size_t)rows_of_cells() * (size_t)graph.width;
    graph.cells = allocate(graph.cell_count, sizeof(cell));
}

void reset_graph(void) {
    memset(graph.cells, 0, graph.cell_count * sizeof(cell));
}

/* A mistake in an overwritten row has spread to the rows that remain. */
bool graph_is_right(void) {
    for (node n = {graph.rows - rows_of_cells(), 0}; n.row < graph.rows; n.row++)
        for (n.column = 0; n.column < graph.width; n.column++)
            if (cell_of(n)->depth != depth_of(n) || cell_of(n)->work_done != (double)graph.work)
                return false;
    return true;
}

double do_work(int64_t units) {
    static const volatile double opaque_one = 1;
    double one = opaque_one, sum = 0;
    for (int64_t i = 0; i < units; i++)
        sum = sum * one + one;
    return sum;
}
