/* Clocks, memory and CPUs, for every benchmark's programs. */
#ifndef BENCH_COMMON_SUPPORT_H
#define BENCH_COMMON_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>

/* Ends the process with a message unless `holds`. */
void require(bool holds, const char *complaint);

/* Zeroed memory, aligned to a page. */
void *allocate(size_t count, size_t bytes_each);

/* Runs a shell command, which must succeed, and returns the number that it prints. */
__attribute__((format(printf, 1, 2))) double number_from(const char *format, ...);

double wall_seconds(void);
double cpu_seconds(void);
void sleep_seconds(double seconds);

/* CPUs are numbered from 0 among those that the process had when it first called one of these. */
int cpu_count(void);
/* Confines the calling thread to `count` CPUs from `first` on. */
void confine_thread(int first, int count);

#endif
