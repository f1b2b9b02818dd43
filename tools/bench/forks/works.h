/* The three recursions, none with a cut-off, and what their versions share. */
#ifndef BENCH_FORKS_WORKS_H
#define BENCH_FORKS_WORKS_H

#include <ceria/ceria.h>

/* A binomial tree of the Unbalanced Tree Search benchmark. */
typedef struct Tree {
    int seed, root_children;
    int children;  /* of any other node, */
    double chance; /* if it has any */
} Tree;

typedef struct Node {
    uint32_t state[5];
} Node;

enum { MOST_CHILDREN = 8, MOST_ROOT_CHILDREN = 2000, MOST_QUEENS = 16 };

Node root_of(const Tree *tree);
/* It takes one SHA-1. */
Node child_of(const Node *parent, int i);
int children_of(const Tree *tree, const Node *node);

typedef struct Board {
    int8_t side, rows, columns[MOST_QUEENS];
} Board;

/* Puts a queen in the next row, and checks every pair of queens, as the usual benchmark does. */
bool place_queen(const Board *board, int column, Board *next);

/* Counts a step for the calling thread. child_of and place_queen call it. */
void count_step(void);

typedef struct Sharing {
    int threads;          /* that have taken steps since the last call */
    double largest_share; /* of those steps */
} Sharing;

Sharing take_sharing(void);

/* One runtime's versions, any of which may be NULL. A step would be most of fib's work, so it has two. */
typedef struct Works {
    int64_t (*fib)(int n), (*fib_in_steps)(int n);
    int64_t (*count_nodes)(const Tree *tree);
    int64_t (*count_queens)(int side);
} Works;

extern const Works serial_works, openmp_works, task_works, fork_works;

/* For the last two. */
extern TaskManager *tm;

#endif
