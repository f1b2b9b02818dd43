#include "support.h"

#include <err.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <threads.h>
#include <time.h>

void require(bool holds, const char *complaint) {
    if (!holds)
        errx(EXIT_FAILURE, "%s", complaint);
}

void *allocate(size_t count, size_t bytes_each) {
    void *memory = mmap(NULL, count * bytes_each, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "out of memory");
    return memory;
}

double number_from(const char *format, ...) {
    char *command = NULL, line[64] = "";
    va_list arguments;
    va_start(arguments, format);
    require(vasprintf(&command, format, arguments) > 0, "out of memory");
    va_end(arguments);
    FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c) */
    bool has_number = output && fgets(line, sizeof line, output);
    if (!output || pclose(output) != 0 || !has_number)
        errx(EXIT_FAILURE, "this has failed: %s", command);
    free(command);
    return strtod(line, NULL);
}

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double wall_seconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

double cpu_seconds(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void sleep_seconds(double seconds) {
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)(1e9 * (seconds - (double)whole))}, NULL);
}

static cpu_set_t allowed_cpus;

static void read_allowed_cpus(void) {
    require(sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus) == 0, "cannot read the CPU mask");
}

int cpu_count(void) {
    static once_flag once = ONCE_FLAG_INIT;
    call_once(&once, read_allowed_cpus);
    return CPU_COUNT(&allowed_cpus);
}

void confine_thread(int first, int count) {
    require(first + count <= cpu_count(), "there are too few CPUs");
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (int cpu = 0, rank = 0; rank < first + count; cpu++)
        if (CPU_ISSET(cpu, &allowed_cpus) && rank++ >= first)
            CPU_SET(cpu, &chosen);
    require(sched_setaffinity(0, sizeof chosen, &chosen) == 0, "cannot set the CPU mask");
}
