/* neuron: runs a spiking network, and prints how many cells signal in each step. */
#include "common/grey_png.h"
#include "common/options.h"
#include "common/replace.h"
#include "common/timing.h"
#include "network.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 10000000, MOST_COLUMNS = 100000, MOST_ROWS = 2500 };

typedef struct Request {
    int cells, steps, every, seed;
    const char *raster;
    ce_options runtime;
} Request;

static Request parse_request(int argc, char **argv) {
    Request request = {.cells = 2500, .steps = 1000, .every = 1, .seed = 1};
    const example_option options[] = {
        {"cells", "N", "in the network (default: 2500)", LEAST_CELLS, MOST_CELLS, .integer = &request.cells},
        {"steps", "N", "to run (default: 1000)", 1, MOST_STEPS, .integer = &request.steps},
        {"every", "N", "prints the mean of each N steps (default: 1)", 1, MOST_STEPS,
         .integer = &request.every},
        {"seed", "S", "of the places and the receptors (default: 1)", 0, INT_MAX, .integer = &request.seed},
        {"raster", "FILE", "draws the spikes there, as a PNG", .text = &request.raster},
        {0},
    };
    const example_command command = {
        .summary = "Runs a spiking network, and prints each step and its spikes.", .options = options};
    parse_command_line(argc, argv, &command, &request.runtime);
    if (request.raster && request.steps > MOST_COLUMNS)
        usage_error("--raster draws at most %d steps", MOST_COLUMNS);
    return request;
}

static void print_spikes(const Request *request, const uint32_t *spikes) {
    double sum = 0;
    for (int step = 1, printed = 0; step <= request->steps; step++) {
        sum += spikes[step - 1];
        if (step - printed == request->every || step == request->steps) {
            printf("%d %.10g\n", step, sum / (step - printed));
            printed = step;
            sum = 0;
        }
    }
}

static ce_status simulate(TaskManager *tm, const Request *request, Raster *raster) {
    uint32_t *spikes = ce_allocate(tm, (size_t)request->steps * sizeof *spikes);
    if (!spikes || (raster && !(raster->pixels = ce_allocate(tm, raster->width * raster->height))))
        return CE_ERR_MEMORY;
    Network network;
    double start = now_ms();
    ce_status status = build_network(tm, (size_t)request->cells, (uint64_t)request->seed, &network);
    double built = now_ms();
    if (status == CE_OK)
        status = run_network(&network, (size_t)request->steps, spikes, raster);
    if (status == CE_OK) {
        fprintf(stderr, "%d cells: %.1f ms to build, %.2f us a step\n", request->cells, built - start,
                (now_ms() - built) * 1e3 / request->steps);
        print_spikes(request, spikes);
    }
    return status;
}

static bool encode_raster(FILE *file, const void *subject, Problem *problem) {
    const Raster *raster = subject;
    return encode_grey_png(file, raster->pixels, raster->width, raster->height, problem);
}

static bool complain(const char *subject, const char *reason) {
    warnx("%s: %s", subject, reason);
    return false;
}

static bool run(TaskManager *tm, const Request *request) {
    const char *path = request->raster;
    Raster raster = {(size_t)request->steps,
                     (size_t)(request->cells < MOST_ROWS ? request->cells : MOST_ROWS), NULL};
    Problem problem;
    if (path && !can_replace_file(path, &problem))
        return complain(path, problem.text);
    if (simulate(tm, request, path ? &raster : NULL) != CE_OK)
        return complain("cannot run the network", ce_error(tm));
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("standard output", strerror(errno));
    return !path || replace_file_by(path, encode_raster, &raster, &problem) || complain(path, problem.text);
}

int main(int argc, char **argv) {
    Request request = parse_request(argc, argv);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit then fails the write, which cleans up */
    TaskManager *tm;
    if (ce_open(&tm, &request.runtime) != CE_OK)
        errx(EXIT_FAILURE, "%s", ce_error(NULL));
    bool is_done = run(tm, &request);
    if (ce_close(tm) != CE_OK)
        errx(EXIT_FAILURE, "%s", ce_error(NULL));
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
