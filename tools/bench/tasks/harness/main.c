/* The command line of a runtime's program, which only the driver types. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LISTING_ARGUMENTS = 2, MEASURING_ARGUMENTS = 9 };

char **command_line;

static bool can_run(const form *how, const bench_case *c) {
    switch (c->kind) {
    case GRAPH_COST:
    case GRAPH_METG:
    case GRAPH_EFFICIENCY:
        return (how->edges & c->edges) != 0;
    case FIB:
        return how->fib != NULL;
    case PARALLEL_LOOP:
        return how->parallel_loop != NULL;
    case VECTOR_LOOP:
        return how->vector_loop != NULL;
    default:
        return how->own_case != NULL;
    }
}

static void list_variants(const bench_case *c) {
    for (const form *how = runtime.forms; how->name; how++)
        for (const char *const *setting = runtime.settings; *setting && can_run(how, c); setting++)
            printf("%s%s%s\n", how->name, **setting ? " " : "", *setting);
}

static const bench_case *find_case(const char *name) {
    const bench_case *c = bench_cases;
    while (c->name && strcmp(c->name, name) != 0)
        c++;
    require(c->name != NULL, "no such case");
    return c;
}

static const form *find_form(const char *name, const bench_case *c) {
    const form *how = runtime.forms;
    while (how->name && strcmp(how->name, name) != 0)
        how++;
    require(how->name && can_run(how, c), "no such form for this case");
    return how;
}

static request read_request(const bench_case *c, char **numbers) {
    request r = {.what = c,
                 .workers = (int)strtol(numbers[0], NULL, 10),
                 .threads = (int)strtol(numbers[1], NULL, 10),
                 .shrink = (int)strtol(numbers[2], NULL, 10),
                 .simd_bits = (int)strtol(numbers[3], NULL, 10),
                 .seconds = strtod(numbers[4], NULL),
                 .seconds_per_unit = strtod(numbers[5], NULL)};
    r.size = (c->size + c->size_per_worker * r.workers) / r.shrink;
    return r;
}

void pin_if_asked(int thread_index) {
    if (getenv("BENCH_PIN"))
        confine_thread(thread_index % cpu_count(), 1);
}

int main(int argc, char **argv) {
    require(argc == LISTING_ARGUMENTS || argc == MEASURING_ARGUMENTS, "run this through bench_tasks");
    command_line = argv;
    const bench_case *c = find_case(argv[1]);
    if (argc == LISTING_ARGUMENTS) {
        list_variants(c);
        return EXIT_SUCCESS;
    }
    request r = read_request(c, argv + 3);
    measurement result = measure(find_form(argv[2], c), &r);
    printf("%.6g %d\n", result.figure, result.sharers);
    return EXIT_SUCCESS;
}
