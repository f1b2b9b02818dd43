/* StarPU's CPU workers, for a peer that has them only during its turn. */
#ifndef BENCH_STARPU_WORKERS_H
#define BENCH_STARPU_WORKERS_H

/* Returns how many workers it has, which its build may limit. They start asleep. */
int open_starpu(int workers);
void close_starpu(void);
void wake_starpu(void *unused);
void pause_starpu(void *unused);

/* Starts it anew if it has another number of workers. It must be awake, and have no data. */
void resize_starpu(int workers);

#endif
