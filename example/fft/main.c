/* fft: a two-dimensional high-pass filter, which leaves the edges of a picture. */
#include "common/options.h"
#include "stream.h"

#include <float.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REPEATS = 1000000 };

typedef struct Request {
    JobList list;
    StreamSettings settings;
    ce_options runtime;
} Request;

static Request parse_request(int argc, char **argv) {
    static const char *const stage_names[] = {"tuned", "plain", NULL}, *const formats[] = {"png", "pgm",
                                                                                           NULL};
    Request request = {.settings.cutoff = 0.125};
    const char *stages = stage_names[0], *format = NULL;
    const example_option options[] = {
        {"stages", "KIND", "which stages run, by default the first of", .choices = stage_names,
         .text = &stages},
        {"cutoff", "C", "removes frequencies under C cycles a pixel (default: 0.125)", .most = DBL_MAX,
         .real = &request.settings.cutoff},
        {"format", "KIND", "of the files written to a folder, by default the first of", .choices = formats,
         .text = &format},
        {"repeat", "R", "filters one picture R more times, and prints their median time", .least = 1,
         .most = MOST_REPEATS, .integer = &request.settings.repeats},
        {0},
    };
    const example_command command = {
        "INPUT OUTPUT, or INPUT... FOLDER",
        "High-pass filters PNM, PNG or JPEG pictures into grey .pgm or .png files.", 2, INT_MAX, options};
    char **operands = parse_command_line(argc, argv, &command, &request.runtime);
    if (request.settings.repeats > 0 && operands[2])
        usage_error("--repeat times one picture, not several");
    request.settings.is_plain = strcmp(stages, "plain") == 0;
    request.list = list_jobs(operands, format);
    return request;
}

int main(int argc, char **argv) {
    Request request = parse_request(argc, argv);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit then fails the write, which cleans up */
    TaskManager *tm;
    bool is_open = ce_open(&tm, &request.runtime) == CE_OK;
    if (!is_open)
        fprintf(stderr, "fft: %s\n", ce_error(NULL));
    bool is_done = is_open && run_stream(tm, request.list, request.settings);
    if (ce_close(tm) != CE_OK) {
        fprintf(stderr, "fft: %s\n", ce_error(NULL));
        is_done = false;
    }
    free_jobs(request.list);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
