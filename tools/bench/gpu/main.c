/* bench_gpu: the gpu and any backends, beside raw OpenCL and StarPU. docs/speed.md has the method. */
#include "cases.h"
#include "common/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CPU_DEVICE_SHRINK = 256, MOST_SHRINK = 4096 };

static const struct {
    const char *name;
    void (*run)(const Bench *bench);
} cases[] = {{"queue", case_queue},       {"trip", case_trip},       {"wait", case_wait},
             {"transfer", case_transfer}, {"overlap", case_overlap}, {"bandwidth", case_bandwidth},
             {"any", case_any},           {"mixed", case_mixed}};

enum { CASES = sizeof cases / sizeof *cases };

void print_microseconds(const char *label, const Entrant pair[2], size_t tasks, double target) {
    print_row((TableRow){pair, 2, lead_over(&pair[1], pair, 1), target, .scale = 1e3 / (double)tasks}, "%s",
              label);
}

void print_gigabytes_a_second(const char *label, const Entrant pair[2], size_t bytes, double target) {
    print_row((TableRow){pair, 2, lead_over(&pair[1], pair, 1), target, .amount = (double)bytes / 1e6}, "%s",
              label);
}

static size_t find_case(const char *name, size_t length) {
    for (size_t i = 0; i < CASES; i++)
        if (strlen(cases[i].name) == length && strncmp(cases[i].name, name, length) == 0)
            return i;
    usage_error("there is no case '%.*s'", (int)length, name);
}

/* Bit i stands for case i. */
static unsigned parse_cases(const char *list) {
    for (unsigned chosen = 0;; list++) {
        size_t length = strcspn(list, ",");
        chosen |= 1U << find_case(list, length);
        list += length;
        if (!*list)
            return chosen;
    }
}

int main(int argc, char **argv) {
    Bench bench = {.rounds = 5};
    int shrink = 0;
    const char *list = NULL;
    const example_option options[] = {
        {"cases", "A,B", "some of queue, trip, wait, transfer, overlap, bandwidth, any and mixed",
         .text = &list},
        {"rounds", "N", "turns that each takes (default: 5)", .least = 1, .most = MOST_ROUNDS,
         .integer = &bench.rounds},
        {"shrink", "N", "divides the large sizes by this power of two (default: 1, or 256 on a CPU device)",
         .least = 1, .most = MOST_SHRINK, .integer = &shrink},
        {0},
    };
    const example_command command = {
        .summary = "Times the gpu and any backends beside raw OpenCL and StarPU.", .options = options};
    parse_command_line(argc, argv, &command, NULL);
    if (shrink & (shrink - 1))
        usage_error("--shrink takes a power of two, not %d", shrink);
    unsigned chosen = list ? parse_cases(list) : ~0U;

    bench.gpu = open_backend("gpu", 0);
    const char *device = ce_get_info(bench.gpu).device;
    bench.raw = open_raw(device);
    bench.shrink = (size_t)(shrink ? shrink : bench.raw.is_cpu ? CPU_DEVICE_SHRINK : 1);
    printf("Device: %s%s\n", device, bench.raw.is_cpu ? " (a CPU, for which the targets are not meant)" : "");
    if (bench.shrink > 1)
        printf("Large sizes are divided by %zu.\n", bench.shrink);
    for (size_t i = 0; i < CASES; i++)
        if (chosen >> i & 1)
            cases[i].run(&bench);
    close_raw(&bench.raw);
    must_succeed(NULL, ce_close(bench.gpu));
    return EXIT_SUCCESS;
}
