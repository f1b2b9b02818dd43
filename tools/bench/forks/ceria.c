/* By forks; and the tree by host tasks too. */
#include "common/checks.h"
#include "works.h"

#include <ceria/fork.h>
#include <ceria/task.h>

TaskManager *tm;

static void *pointer_param(const SchedTask *s, int i) {
    return (void *)(intptr_t)ce_get_param(s, i);
}

/* One of the two functions is set. */
typedef struct Call {
    int64_t (*of_number)(int n), (*of_tree)(const Tree *tree);
    int n;
    const Tree *tree;
    int64_t result;
} Call;

static int work(SchedTask *s, void *rbuf, void *wbuf) {
    Call *call = pointer_param(s, 0);
    call->result = call->of_tree ? call->of_tree(call->tree) : call->of_number(call->n);
    return 0;
}
CE_DEFINE_HOST_TASK(work);

static int64_t call_in_task(Call call) {
    HTask t = ce_create_task(tm, CE_TASK(work));
    ce_set_param(t, 0, (intptr_t)&call);
    ce_spawn(t);
    must_succeed(tm, ce_wait_all(tm));
    return call.result;
}

#define DEFINE_FIB(name, step)                                                                               \
    CE_FORKABLE(int64_t, name, int);                                                                         \
    static int64_t name(int n) {                                                                             \
        step;                                                                                                \
        if (n < 2)                                                                                           \
            return n;                                                                                        \
        ce_fork_of(name) a = ce_fork(name, n - 1);                                                           \
        int64_t b = name(n - 2);                                                                             \
        return ce_join(name, a) + b;                                                                         \
    }                                                                                                        \
    static int64_t run_##name(int n) {                                                                       \
        return call_in_task((Call){.of_number = (name), .n = n});                                            \
    }

DEFINE_FIB(fib, )
DEFINE_FIB(fib_in_steps, count_step())

CE_FORKABLE(int64_t, count_child, const Tree *, const Node *, int);

/* `forks` has room for the children. */
static inline int64_t count_under(const Tree *tree, const Node *node, int children,
                                  ce_fork_of(count_child) * forks) {
    int64_t count = 1;
    for (int i = 0; i < children; i++)
        forks[i] = ce_fork(count_child, tree, node, i);
    while (children > 0)
        count += ce_join(count_child, forks[--children]);
    return count;
}

static int64_t count_child(const Tree *tree, const Node *parent, int i) {
    Node node = child_of(parent, i);
    ce_fork_of(count_child) forks[MOST_CHILDREN];
    return count_under(tree, &node, children_of(tree, &node), forks);
}

static int64_t count_root(const Tree *tree) {
    Node root = root_of(tree);
    ce_fork_of(count_child) forks[MOST_ROOT_CHILDREN];
    return count_under(tree, &root, tree->root_children, forks);
}

static int64_t count_nodes(const Tree *tree) {
    return call_in_task((Call){.of_tree = count_root, .tree = tree});
}

CE_FORKABLE(int64_t, count_from, Board);

static int64_t count_from(Board board) {
    if (board.rows == board.side)
        return 1;
    ce_fork_of(count_from) forks[MOST_QUEENS];
    int pending = 0;
    Board next;
    for (int column = 0; column < board.side; column++)
        if (place_queen(&board, column, &next))
            forks[pending++] = ce_fork(count_from, next);
    int64_t count = 0;
    while (pending > 0)
        count += ce_join(count_from, forks[--pending]);
    return count;
}

static int64_t count_boards(int side) {
    return count_from((Board){.side = (int8_t)side});
}

static int64_t count_queens(int side) {
    return call_in_task((Call){.of_number = count_boards, .n = side});
}

const Works fork_works = {run_fib, run_fib_in_steps, count_nodes, count_queens};

/* ---- The tree, with a task for each node ---- */

typedef struct Family {
    const Tree *tree;
    Node parent;
    int64_t *counts; /* of each child's nodes */
} Family;

CE_EXTERN_TASK(tree_node);

static int64_t count_by_tasks(const Family *family, int children) {
    for (int i = 0; i < children; i++) {
        HTask t = ce_create_task(tm, CE_TASK(tree_node));
        ce_set_param(t, 0, (intptr_t)family);
        ce_set_param(t, 1, i);
        ce_spawn(t);
    }
    must_succeed(tm, ce_wait_all(tm));
    int64_t count = 1;
    for (int i = 0; i < children; i++)
        count += family->counts[i];
    return count;
}

static int tree_node(SchedTask *s, void *rbuf, void *wbuf) {
    const Family *above = pointer_param(s, 0);
    int i = (int)ce_get_param(s, 1);
    int64_t counts[MOST_CHILDREN];
    Family own = {above->tree, child_of(&above->parent, i), counts};
    above->counts[i] = count_by_tasks(&own, children_of(own.tree, &own.parent));
    return 0;
}
CE_DEFINE_HOST_TASK(tree_node);

static int64_t count_root_by_tasks(const Tree *tree) {
    int64_t counts[MOST_ROOT_CHILDREN];
    return count_by_tasks(&(Family){tree, root_of(tree), counts}, tree->root_children);
}

static int64_t count_nodes_by_tasks(const Tree *tree) {
    return call_in_task((Call){.of_tree = count_root_by_tasks, .tree = tree});
}

const Works task_works = {.count_nodes = count_nodes_by_tasks};
