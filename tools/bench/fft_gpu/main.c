/* bench_fft_gpu: the tuned filter on `gpu` beside the same filter on cuFFT and VkFFT. docs/fft-gpu.md has
 * the method. */
#include "common/options.h"
#include "race.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALLEST_SIDE = 64, SMALLEST_SIDE_FOR_2X = 2048 };

typedef struct Bench {
    int least_side, most_side, rounds;
} Bench;

static Bench parse_bench(int argc, char **argv) {
    Bench bench = {512, 8192, 5};
    const example_option options[] = {
        {"from", "SIDE", "the first side, a power of two (default: 512)", .least = SMALLEST_SIDE,
         .most = LARGEST_SIDE, .integer = &bench.least_side},
        {"to", "SIDE", "sides double up to this one (default: 8192)", .least = SMALLEST_SIDE,
         .most = LARGEST_SIDE, .integer = &bench.most_side},
        {"rounds", "N", "turns that each takes (default: 5)", .least = 1, .most = MOST_ROUNDS,
         .integer = &bench.rounds},
        {0},
    };
    const example_command command = {.summary = "Times the tuned FFT filter on a GPU beside cuFFT and VkFFT.",
                                     .options = options};
    parse_command_line(argc, argv, &command, NULL);
    if (padded_side((size_t)bench.least_side) != (size_t)bench.least_side ||
        bench.least_side > bench.most_side)
        usage_error("--from takes a power of two up to --to, not %d", bench.least_side);
    return bench;
}

static void open_entrants(const Entrant *entrants[LANE_COUNT], const char *device_name) {
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        const char *device = entrants[lane] ? entrants[lane]->open(device_name) : NULL;
        const char *absence =
            entrants[lane] ? "absent: it finds no device" : "absent: not installed at build time";
        printf("%-14s %s\n", lane_names[lane], device ? device : absence);
        if (!device)
            entrants[lane] = NULL;
    }
}

static void print_heading(void) {
    printf("\nMicroseconds a picture, interquartile range, and each peer's time over Ceria's. A stream is "
           "set against\n"
           "the peers' one picture at a time. Pruning depends on the cutoff, so no ratio includes it.\n\n");
    printf(" side cutoff mode        ");
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        printf(" | %-*s", lane == CUFFT || lane == VKFFT ? 20 : 13, lane_names[lane]);
    printf(" | target\n");
}

/* Returns the ratio, or 0 if the peer is absent. */
static double print_peer(Timing peer, Timing ceria) {
    double ratio = peer.median_ms / ceria.median_ms;
    if (ratio > 0)
        printf(" | %8.1f %3.0f%% %5.2fx", 1e3 * peer.median_ms, 100 * peer.spread, ratio);
    else
        printf(" | %20s", "absent");
    return ratio;
}

static void print_ceria(Timing timing) {
    printf(" | %8.1f %3.0f%%", 1e3 * timing.median_ms, 100 * timing.spread);
}

static void print_row(const Scene *scene, const Scores *scores, Mode mode) {
    static const char *const mode_names[MODE_COUNT] = {"resident", "host to host", "stream"};
    const Timing *ours = scores->of[mode], *peers = scores->of[mode == STREAM ? FROM_HOST : mode];
    size_t side = scene->format.width;
    int target = mode == STREAM || (mode == RESIDENT && side >= SMALLEST_SIDE_FOR_2X) ? 2 : 1;
    printf("%5zu %6.3f %-12s", side, scene->cutoff, mode_names[mode]);
    print_ceria(ours[CERIA]);
    double ratio = print_peer(peers[CUFFT], ours[CERIA]);
    print_peer(peers[VKFFT], ours[CERIA]);
    print_ceria(ours[PRUNED_CERIA]);
    printf(" | %dx cuFFT%s\n", target, ratio > 0 && ratio < target ? ", missed" : "");
}

int main(int argc, char **argv) {
    static const double cutoffs[] = {1.0 / 8, 1.0 / 3};
    Bench bench = parse_bench(argc, argv);
    setvbuf(stdout, NULL, _IOLBF, 0);
    TaskManager *tm;
    if (ce_open(&tm, &(ce_options){.backend = "gpu"}) != CE_OK)
        errx(EXIT_FAILURE, "%s", ce_error(NULL));
    const Entrant *entrants[LANE_COUNT] = {&ceria_entrant, &cufft_entrant, &vkfft_entrant,
                                           &pruned_ceria_entrant};
    open_entrants(entrants, ce_get_info(tm).device);

    print_heading();
    for (size_t side = (size_t)bench.least_side; side <= (size_t)bench.most_side; side *= 2)
        for (size_t i = 0; i < sizeof cutoffs / sizeof *cutoffs; i++) {
            Scene scene = create_scene(tm, side, side, cutoffs[i]);
            Scores scores = race(entrants, &scene, bench.rounds);
            for (Mode mode = 0; mode < MODE_COUNT; mode++)
                print_row(&scene, &scores, mode);
            destroy_scene(&scene);
        }
    ce_close(tm);
    return EXIT_SUCCESS;
}
