#ifndef BENCH_FORKS_FIRST_GRAPH_H
#define BENCH_FORKS_FIRST_GRAPH_H

/* Prints how the first graph after ce_open compares with later ones, each round in a new process. Call it
 * before the program has threads. */
void report_first_graph(int workers, int rounds);

#endif
