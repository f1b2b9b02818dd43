#include "works.h"

static int64_t fib(int n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static int64_t count_under(const Tree *tree, const Node *node, int children) {
    int64_t count = 1;
    for (int i = 0; i < children; i++) {
        Node child = child_of(node, i);
        count += count_under(tree, &child, children_of(tree, &child));
    }
    return count;
}

static int64_t count_nodes(const Tree *tree) {
    Node root = root_of(tree);
    return count_under(tree, &root, tree->root_children);
}

static int64_t count_from(const Board *board) {
    int64_t count = board->rows == board->side;
    Board next;
    for (int column = 0; board->rows < board->side && column < board->side; column++)
        if (place_queen(board, column, &next))
            count += count_from(&next);
    return count;
}

static int64_t count_queens(int side) {
    return count_from(&(Board){.side = (int8_t)side});
}

const Works serial_works = {fib, NULL, count_nodes, count_queens};
