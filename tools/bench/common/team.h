/* The OpenMP threads of a peer, which exist only during its turn. */
#ifndef BENCH_COMMON_TEAM_H
#define BENCH_COMMON_TEAM_H

/* Until end_peer_turn, OpenMP has this many threads, each pinned to a CPU; the caller is the first. */
void begin_peer_turn(int threads);

/* Unpins the caller, and returns once OpenMP's threads are gone, so that none spins in Ceria's turn. */
void end_peer_turn(void);

/* The next count to try a peer on: the largest power of two below `threads`, or 0 after 1. */
int fewer_threads(int threads);

#endif
