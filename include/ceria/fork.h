/* Fork and join: lets idle workers run some of the calls of a plain C function, at little more than the cost
 * of a call when none does.
 *
 *     CE_FORKABLE(long, fib, int);
 *
 *     static long fib(int n) {
 *         if (n < 2)
 *             return n;
 *         ce_fork_of(fib) a = ce_fork(fib, n - 1);
 *         long b = fib(n - 2);
 *         return ce_join(fib, a) + b;
 *     }
 *
 * The forked call runs once, between its fork and the return of its join: on another worker, or else in the
 * join. Only the forks of a host task, and of its forks, go to other workers.
 *
 * - Whatever makes a fork joins it, once, before it returns. Joins may come in any order.
 * - The arguments and the result are copied. What they point to must outlive the join.
 * - A thread that waits in a join may run any fork of the same task. So hold no lock there that they take.
 * - A fork that is cancelled before it starts is skipped, and its join gives a result of zero bytes. The task
 * or its wait then reports CE_ERR_CANCELLED; see ce_cancel_all. */
#ifndef CERIA_FORK_H
#define CERIA_FORK_H

#include <ceria/ceria.h>
#include <ceria/detail/fork.h>

/* At file scope: declares `static inline result name(parameters)`, and makes it forkable. It takes the types
 * of one to eight parameters. The result may be void. */
#define CE_FORKABLE(result, name, ...)                                                                       \
    static inline result name(__VA_ARGS__);                                                                  \
    CE_EXTERN_FORKABLE(result, name, __VA_ARGS__)

/* The same for a function that is declared already, and may be another file's. */
#define CE_EXTERN_FORKABLE(result, name, ...) CE_FORKABLE_(result, name, CE_IS_VOID_(result), __VA_ARGS__)

/* The type of a fork of that function: a small value. */
#define ce_fork_of(name) ce_fork_of_##name##_

/* Forks the call name(...), and returns the fork. */
#define ce_fork(name, ...) ce_fork_##name##_(__VA_ARGS__)

/* Returns the result of the call. `fork` is the variable that holds the fork. */
#define ce_join(name, fork) ce_join_##name##_(&(fork))

#endif
