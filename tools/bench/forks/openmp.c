#include "works.h"

#define DEFINE_FIB(name, step)                                                                               \
    static int64_t name##_in_team(int n) {                                                                   \
        step;                                                                                                \
        if (n < 2)                                                                                           \
            return n;                                                                                        \
        int64_t a = 0;                                                                                       \
        _Pragma("omp task shared(a)") a = name##_in_team(n - 1);                                             \
        int64_t b = name##_in_team(n - 2);                                                                   \
        _Pragma("omp taskwait") return a + b;                                                                \
    }                                                                                                        \
    static int64_t name(int n) {                                                                             \
        int64_t result = 0;                                                                                  \
        _Pragma("omp parallel") _Pragma("omp single") result = name##_in_team(n);                            \
        return result;                                                                                       \
    }

DEFINE_FIB(fib, )
DEFINE_FIB(fib_in_steps, count_step())

static int64_t count_child(const Tree *tree, const Node *parent, int i);

/* `counts` has room for the children. */
static int64_t count_under(const Tree *tree, const Node *node, int children, int64_t *counts) {
    for (int i = 0; i < children; i++) {
#pragma omp task
        counts[i] = count_child(tree, node, i);
    }
#pragma omp taskwait
    int64_t count = 1;
    for (int i = 0; i < children; i++)
        count += counts[i];
    return count;
}

static int64_t count_child(const Tree *tree, const Node *parent, int i) {
    Node node = child_of(parent, i);
    int64_t counts[MOST_CHILDREN];
    int children = children_of(tree, &node);
    return children ? count_under(tree, &node, children, counts) : 1;
}

static int64_t count_nodes(const Tree *tree) {
    Node root = root_of(tree);
    int64_t count = 0, counts[MOST_ROOT_CHILDREN];
#pragma omp parallel
#pragma omp single
    count = count_under(tree, &root, tree->root_children, counts);
    return count;
}

static int64_t count_from(Board board) {
    if (board.rows == board.side)
        return 1;
    int64_t count = 0, counts[MOST_QUEENS] = {0};
    for (int column = 0; column < board.side; column++) {
        Board next;
        if (!place_queen(&board, column, &next))
            continue;
#pragma omp task shared(counts)
        counts[column] = count_from(next);
    }
#pragma omp taskwait
    for (int column = 0; column < board.side; column++)
        count += counts[column];
    return count;
}

static int64_t count_queens(int side) {
    int64_t count = 0;
#pragma omp parallel
#pragma omp single
    count = count_from((Board){.side = (int8_t)side});
    return count;
}

const Works openmp_works = {fib, fib_in_steps, count_nodes, count_queens};
