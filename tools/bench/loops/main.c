/* bench_loops: portable bodies beside OpenMP SIMD, and histograms by ce_reduce beside hand-written ones.
 * docs/speed.md has the method. */
#include "cases.h"
#include "common/options.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

void own_part(size_t count, size_t *first, size_t *end) {
    size_t threads = (size_t)omp_get_num_threads(), each = ((count + threads - 1) / threads + 63) / 64 * 64;
    size_t start = each * (size_t)omp_get_thread_num();
    *first = start < count ? start : count;
    *end = start + each < count ? start + each : count;
}

int main(int argc, char **argv) {
    static const char *const names[] = {"vectors", "histograms", "device", NULL};
    static void (*const cases[])(const Bench *bench) = {case_vectors, case_histograms, case_device};
    int rounds = 5, shrink = 1;
    const char *name = NULL;
    const example_option options[] = {
        {"case", "NAME", "only vectors, histograms or device", .choices = names, .text = &name},
        {"rounds", "N", "turns that each takes (default: 5)", .least = 1, .most = MOST_ROUNDS,
         .integer = &rounds},
        {"shrink", "N", "divides the sizes (default: 1)", .least = 1, .most = 256, .integer = &shrink},
        {0},
    };
    const example_command command = {
        .summary = "Times portable loops and histograms beside hand-written ones.", .options = options};
    parse_command_line(argc, argv, &command, NULL);
    for (size_t i = 0; names[i]; i++)
        if (!name || strcmp(name, names[i]) == 0)
            cases[i](&(Bench){rounds, (size_t)shrink});
    return EXIT_SUCCESS;
}
