/* sort: generates keys, sorts them and checks the result. docs/sort.md describes it. */
#include "common/options.h"
#include "common/timing.h"
#include "keys.h"
#include "sort.h"

#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static bool report_error(const TaskManager *tm) {
    warnx("%s", ce_error(tm));
    return false;
}

static bool sort_and_check(TaskManager *tm, size_t count, Distribution distribution, uint64_t seed) {
    uint32_t *keys = ce_allocate(tm, count * sizeof *keys);
    if (!keys)
        return report_error(tm);
    generate_keys(keys, count, distribution, seed);
    Survey before = survey_keys(keys, count);

    double start = now_ms();
    if (sort_keys(tm, keys, count) != CE_OK)
        return report_error(tm);
    fprintf(stderr, "sorted in %.3f ms on %s\n", now_ms() - start, ce_get_info(tm).backend);

    Survey after = survey_keys(keys, count);
    bool is_in_order = after.descents == 0, is_intact = after.content == before.content;
    printf("%zu %s keys: order %s, content %s, checksum %016" PRIx64 "\n", count,
           distribution_names[distribution], is_in_order ? "right" : "WRONG", is_intact ? "right" : "WRONG",
           after.checksum);
    return is_in_order && is_intact;
}

int main(int argc, char **argv) {
    int count = 1 << 22, seed = 1;
    const char *distribution = distribution_names[UNIFORM];
    const example_option own_options[] = {
        {"count", "N", "how many keys (default: 4194304)", .most = INT_MAX, .integer = &count},
        {"seed", "N", "which keys (default: 1)", .most = INT_MAX, .integer = &seed},
        {"distribution", "NAME", "their kind, by default the first of", .choices = distribution_names,
         .text = &distribution},
        {0},
    };
    const example_command command = {.summary = "Sorts generated 32-bit keys, and checks order and content.",
                                     .options = own_options};
    ce_options options = {0};
    parse_command_line(argc, argv, &command, &options);

    TaskManager *tm;
    bool is_right = ce_open(&tm, &options) == CE_OK
                        ? sort_and_check(tm, (size_t)count, distribution_named(distribution), (uint64_t)seed)
                        : report_error(tm);
    if (ce_close(tm) != CE_OK)
        errx(EXIT_FAILURE, "%s", ce_error(NULL));
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the result");
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
