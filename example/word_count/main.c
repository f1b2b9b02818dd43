/* word_count: lines, words and bytes, laid out as wc does. docs/word_count.md describes it. */
#include "common/options.h"
#include "counter.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WIDTH_FOR_UNKNOWN_SIZES = 7 };

static bool is_standard_input(const char *name) {
    return strcmp(name, "-") == 0;
}

/* Wide enough for the sum of the files' sizes, which no count is likely to pass. */
static int column_width(const char *const *names) {
    uint64_t bytes = 0;
    int least = 1;
    for (struct stat status; *names; names++) {
        if ((is_standard_input(*names) ? fstat(STDIN_FILENO, &status) : stat(*names, &status)) != 0)
            continue;
        if (S_ISREG(status.st_mode))
            bytes += (uint64_t)status.st_size;
        else
            least = WIDTH_FOR_UNKNOWN_SIZES;
    }
    int digits = snprintf(NULL, 0, "%" PRIu64, bytes);
    return digits > least ? digits : least;
}

static void print_row(Counts counts, int width, const char *name) {
    printf("%*" PRIu64 " %*" PRIu64 " %*" PRIu64 "%s", width, counts.lines, width, counts.words, width,
           counts.bytes, *name ? " " : "");
    for (; *name; name++) /* a name may not pass for a row of its own */
        putchar(*name == '\n' ? '?' : *name);
    putchar('\n');
}

static bool count_named(const Counter *counter, const char *name, Counts *counts) {
    Problem problem;
    int file = is_standard_input(name) ? dup(STDIN_FILENO) : open(name, O_RDONLY);
    bool is_counted =
        file >= 0 ? count_file(counter, file, counts, &problem) : fail(&problem, "%s", strerror(errno));
    if (file >= 0)
        close(file);
    if (!is_counted)
        warnx("%s: %s", name, problem.text);
    return is_counted;
}

static bool count_all(const Counter *counter, const char *const *names, bool shows_names) {
    int width = column_width(names);
    bool is_all_counted = true;
    Counts total = {0};
    for (const char *const *name = names; *name; name++) {
        Counts counts = {0};
        if (!count_named(counter, *name, &counts)) {
            is_all_counted = false;
            continue;
        }
        print_row(counts, width, shows_names ? *name : "");
        total = (Counts){total.lines + counts.lines, total.words + counts.words, total.bytes + counts.bytes};
    }
    if (names[0] && names[1])
        print_row(total, width, "total");
    return is_all_counted;
}

int main(int argc, char **argv) {
    static const char *const standard_input[] = {"-", NULL};
    const example_command command = {
        .operands = "[FILE...]",
        .summary = "Counts lines, words and bytes. With no FILE, or for -, it reads standard input.",
        .most_operands = INT_MAX};
    ce_options options = {0};
    const char *const *names = (const char *const *)parse_command_line(argc, argv, &command, &options);

    Counter counter;
    bool is_open = open_counter(&counter, &options) == CE_OK;
    if (!is_open)
        warnx("%s", ce_error(counter.tm));
    bool is_done = is_open && count_all(&counter, *names ? names : standard_input, *names != NULL);
    if (ce_close(counter.tm) != CE_OK)
        errx(EXIT_FAILURE, "%s", ce_error(NULL));
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the counts");
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
