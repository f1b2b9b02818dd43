#include "search.h"

#include <ceria/fork.h>
#include <ceria/task.h>
#include <stdatomic.h>

typedef struct Search {
    TaskManager *tm;
    uint32_t all_columns;
    bool stops_at_first;
    atomic_bool is_solved;
    Solutions *solutions;
} Search;

/* The rows that have a queen. Each mask has the squares of the next row that they attack in one direction. */
typedef struct Board {
    const struct Board *before; /* the same without the last queen; it outlives this one's join */
    uint32_t columns, leftwards, rightwards;
} Board;

/* Several threads may each have found one by now. */
static void keep_first(Search *search, const Board *board) {
    if (atomic_exchange(&search->is_solved, true))
        return;
    for (; board->before; board = board->before)
        search->solutions->columns[__builtin_popcount(board->before->columns)] =
            (uint8_t)__builtin_ctz(board->columns ^ board->before->columns);
    ce_cancel_all(search->tm);
}

CE_FORKABLE(uint64_t, count_from, Search *, Board);

static uint64_t count_from(Search *search, Board board) {
    if (board.columns == search->all_columns) {
        if (search->stops_at_first)
            keep_first(search, &board);
        return 1;
    }
    ce_fork_of(count_from) forks[MAX_SIDE];
    int pending = 0;
    for (uint32_t safe = search->all_columns & ~(board.columns | board.leftwards | board.rightwards); safe;
         safe &= safe - 1) {
        uint32_t queen = safe & -safe;
        Board next = {&board, board.columns | queen, (board.leftwards | queen) >> 1,
                      (board.rightwards | queen) << 1};
        forks[pending++] = ce_fork(count_from, search, next);
    }
    uint64_t count = 0;
    while (pending > 0)
        count += ce_join(count_from, forks[--pending]);
    return count;
}

static int queens(SchedTask *s, void *rbuf, void *wbuf) {
    Search search = {.tm = ce_manager(s),
                     .all_columns = UINT32_MAX >> (MAX_SIDE - ce_get_param(s, 0)),
                     .stops_at_first = ce_get_param(s, 1),
                     .solutions = ce_get_output(s, wbuf, 0)};
    *search.solutions = (Solutions){0};
    uint64_t count = count_from(&search, (Board){0});
    search.solutions->count = search.stops_at_first ? search.is_solved : count;
    /* Unless a wait hears of the stop, this task too ends as cancelled. */
    ce_status status = ce_wait_all(search.tm);
    return status == CE_ERR_CANCELLED && search.is_solved ? 0 : (int)status;
}
CE_DEFINE_HOST_TASK(queens);

HTask spawn_queens(TaskManager *tm, int side, bool stops_at_first, Solutions *solutions) {
    HTask t = ce_create_task(tm, CE_TASK(queens));
    ce_set_output(t, 0, solutions, sizeof *solutions);
    ce_set_param(t, 0, side);
    ce_set_param(t, 1, stops_at_first);
    ce_spawn(t);
    return t;
}
