/* The task graphs, and the body that every runtime runs. A graph is a grid of nodes, made row by row. */
#ifndef BENCH_GRAPH_H
#define BENCH_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum pattern { FLAT, CHAIN, WAVE, STENCIL, BUTTERFLY, SPREAD, ALL_TO_ALL } pattern;

/* Nodes have at most as many parents as there are workers, or five. */
enum { MOST_WORKERS = 256, CELL_BYTES = 64 };

typedef struct node {
    int32_t row, column;
} node;

/* A node's output. Its depth is negative once the node or an ancestor has run out of order, or twice. */
typedef struct __attribute__((aligned(CELL_BYTES))) cell {
    int64_t depth;
    double work_done;
} cell;

typedef struct task_graph {
    pattern shape;
    int rows, width;
    int row_mask; /* picks the row of cells: 0 or 1 to reuse one or two rows, all ones for no reuse */
    int butterfly_stages;
    int64_t work; /* for do_work, in each node */
    cell *cells;
    size_t cell_count;
} task_graph;

/* The graph being measured. It is global so that a task need carry only its node. */
extern task_graph graph;

void create_graph(pattern shape, int nodes, int workers);
void reset_graph(void);
bool graph_is_right(void);

/* Makes `units` dependent multiply-adds, and returns their number. One copy serves every runtime. */
double do_work(int64_t units);

static inline size_t node_count(void) {
    return (size_t)graph.rows * (size_t)graph.width;
}

static inline size_t node_index(node n) {
    return (size_t)n.row * (size_t)graph.width + (size_t)n.column;
}

/* Also indexes a runtime's handles: a parent's slot is not reused before its children exist. */
static inline size_t cell_index(node n) {
    return (size_t)(n.row & graph.row_mask) * (size_t)graph.width + (size_t)n.column;
}

static inline cell *cell_of(node n) {
    return &graph.cells[cell_index(n)];
}

#define FOR_EACH_NODE(n)                                                                                     \
    for (node n = {0, 0}; (n).row < graph.rows; (n).row++)                                                   \
        for ((n).column = 0; (n).column < graph.width; (n).column++)

static inline int append_if_inside(node *list, int count, int row, int column) {
    if (row < 0 || column < 0 || column >= graph.width)
        return count;
    list[count].row = row;
    list[count].column = column;
    return count + 1;
}

static inline int butterfly_partner(int row, int column) {
    return column ^ (1 << (row % graph.butterfly_stages));
}

/* Task Bench's "spread": the node's own column, and others evenly round the row, which move along in turn. */
static inline int list_spread(node n, node *list) {
    enum { PARENTS = 5, PERIOD = 3 };
    int parents = graph.width < PARENTS ? graph.width : PARENTS, gap = graph.width / parents;
    int shift = n.row % (gap < PERIOD ? gap : PERIOD), count = append_if_inside(list, 0, n.row - 1, n.column);
    for (int i = 1; i < parents; i++)
        count = append_if_inside(list, count, n.row - 1,
                                 (n.column + i * graph.width / parents + shift) % graph.width);
    return count;
}

/* Lists the nodes whose cells `n` reads. A chain has none: it changes one cell in place. */
static inline int list_inputs(node n, node *list) {
    int count = 0;
    switch (graph.shape) {
    case FLAT:
    case CHAIN:
        break;
    case WAVE:
        count = append_if_inside(list, count, n.row - 1, n.column);
        count = append_if_inside(list, count, n.row, n.column - 1);
        break;
    case STENCIL:
        for (int column = n.column - 1; column <= n.column + 1; column++)
            count = append_if_inside(list, count, n.row - 1, column);
        break;
    case BUTTERFLY:
        count = append_if_inside(list, count, n.row - 1, n.column);
        count = append_if_inside(list, count, n.row - 1, butterfly_partner(n.row, n.column));
        break;
    case SPREAD:
        count = list_spread(n, list);
        break;
    case ALL_TO_ALL:
        for (int column = 0; column < graph.width; column++)
            count = append_if_inside(list, count, n.row - 1, column);
        break;
    }
    return count;
}

/* Lists the explicit edges into `n`: its inputs, and whoever else must be done with the cell it writes. */
static inline int list_parents(node n, node *list) {
    int count = list_inputs(n, list);
    if (graph.shape == CHAIN)
        return append_if_inside(list, count, n.row - 1, 0);
    if (graph.shape == BUTTERFLY && graph.butterfly_stages > 1 && n.row > 1)
        return append_if_inside(list, count, n.row - 1, butterfly_partner(n.row - 1, n.column));
    return count;
}

static inline int64_t depth_of(node n) {
    return 1 + n.row + (graph.shape == WAVE ? n.column : 0);
}

static inline bool is_fresh_input(node n, const cell *input) {
    return input->depth == depth_of(n) - 1;
}

/* The body, once its inputs are checked. */
static inline void write_output(node n, bool inputs_are_fresh, cell *output) {
    bool is_reused = graph.row_mask >= 0 && n.row > graph.row_mask;
    int64_t old_depth = is_reused ? n.row - graph.row_mask : 0;
    if (graph.work)
        output->work_done = do_work(graph.work);
    output->depth = inputs_are_fresh && output->depth == old_depth ? depth_of(n) : -1;
}

/* The body, for a task that is not handed its buffers. */
static inline void run_node(node n) {
    node inputs[MOST_WORKERS];
    bool inputs_are_fresh = true;
    for (int i = 0, count = list_inputs(n, inputs); i < count; i++)
        inputs_are_fresh &= is_fresh_input(n, cell_of(inputs[i]));
    write_output(n, inputs_are_fresh, cell_of(n));
}

/* For runtimes that pass a task one word. */
static inline int64_t pack_node(node n) {
    return (int64_t)n.row << 32 | n.column;
}

static inline node unpack_node(int64_t word) {
    node n = {(int32_t)(word >> 32), (int32_t)(word & INT32_MAX)};
    return n;
}

#endif
