/* bench_fft: the tuned filter on `spe` beside the same filter on FFTW. docs/speed.md has the method. */
#include "common/checks.h"
#include "common/options.h"
#include "common/scene.h"
#include "common/table.h"
#include "filter.h"
#include "peer.h"

#include <err.h>
#include <fftw3.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- One race ---- */

/* FFTW_SERIAL is the quicker of the two forms on one thread. */
typedef enum Column { CERIA, FFTW_WHOLE, FFTW_PRUNED, FFTW_SERIAL, COLUMNS } Column;

typedef struct RaceSettings {
    size_t width, height;
    double cutoff;
    int threads, rounds;
    bool skips_whole; /* its plans take most of the benchmark's time */
} RaceSettings;

enum {
    SMALL_PICTURE_PIXELS = 1 << 20,
    THREAD_COUNTS = 4,
    MOST_RUNNERS = 1 + 2 * THREAD_COUNTS,
};

typedef struct Race {
    Scene scene;
    size_t runner_count;
    Column columns[MOST_RUNNERS];
    Runner runners[MOST_RUNNERS];
} Race;

static void add_runner(Race *r, Column column, const FilterStages *stages, int peer_threads) {
    static const char *const names[COLUMNS] = {"Ceria", "FFTW (whole)", "FFTW (pruned)"};
    r->columns[r->runner_count] = column;
    Runner *runner = &r->runners[r->runner_count++];
    *runner = (Runner){.name = names[column], .peer_threads = peer_threads};
    prepare_filter_runner(runner, &r->scene, r->scene.tm, stages);
}

static void add_peers(Race *r, RaceSettings settings, int threads) {
    if (!settings.skips_whole)
        add_runner(r, FFTW_WHOLE, &fftw_whole_stages, threads);
    add_runner(r, FFTW_PRUNED, &fftw_pruned_stages, threads);
}

/* FFTW runs on all the threads, on half of them, on a quarter if the picture is small, and on one. */
static void add_runners(Race *r, RaceSettings settings) {
    add_runner(r, CERIA, tuned_stages(r->scene.tm), 0);
    int halvings = settings.width * settings.height <= SMALL_PICTURE_PIXELS ? 2 : 1;
    for (int i = 0; i <= halvings && settings.threads >> i > 1; i++)
        add_peers(r, settings, settings.threads >> i);
    add_peers(r, settings, 1);
}

static void keep_quicker(Entrant *best, const Entrant *other) {
    *best = *quickest_of((Entrant[]){*best, *other}, 2);
}

/* A column has the entrant on its best number of threads. Exits with a message if a call fails, or if any
 * timed result is more than one level from that of the plain stages. */
static void race(TaskManager *tm, RaceSettings settings, Entrant columns[COLUMNS]) {
    Race r = {.scene = create_scene(tm, settings.width, settings.height, settings.cutoff)};
    add_runners(&r, settings);
    Entrant entrants[MOST_RUNNERS];
    race_runners(tm, r.runners, r.runner_count, settings.rounds, answer_of(&r.scene), entrants);
    entrants[CERIA].threads = settings.threads;

    memset(columns, 0, COLUMNS * sizeof *columns);
    for (size_t i = 0; i < r.runner_count; i++) {
        keep_quicker(&columns[r.columns[i]], &entrants[i]);
        if (r.runners[i].peer_threads == 1)
            keep_quicker(&columns[FFTW_SERIAL], &entrants[i]);
        destroy_filter_runner(&r.runners[i]);
    }
    destroy_scene(&r.scene);
}

/* ---- The program ---- */

enum { MOST_ITEMS = 32, TARGET_LEAD = 2 };

/* Each item is a number, or two with a separator between them. */
typedef struct List {
    size_t count;
    struct {
        double first, second; /* `second` is 0 if it is absent */
    } items[MOST_ITEMS];
} List;

typedef struct Bench {
    List sizes, cutoffs;
    RaceSettings settings;
    const char *csv_path, *wisdom_path;
} Bench;

static List parse_list(const char *text, char separator) {
    List list = {0};
    char *end;
    for (const char *item = text;; item = end + 1) {
        list.items[list.count].first = strtod(item, &end);
        if (end != item && *end == separator)
            list.items[list.count].second = strtod(end + 1, &end);
        if (end == item || (*end != ',' && *end != '\0') || ++list.count == MOST_ITEMS)
            usage_error("cannot read the list '%s'", text);
        if (*end == '\0')
            return list;
    }
}

static bool is_side(double side) {
    return side >= 1 && side <= LARGEST_SIDE && side == (int)side;
}

static List parse_sizes(const char *text) {
    List sizes = parse_list(text, 'x');
    for (size_t i = 0; i < sizes.count; i++) {
        if (sizes.items[i].second == 0)
            sizes.items[i].second = sizes.items[i].first;
        if (!is_side(sizes.items[i].first) || !is_side(sizes.items[i].second))
            usage_error("a side is a whole number from 1 to %d, unlike one of '%s'", LARGEST_SIDE, text);
    }
    return sizes;
}

static List parse_cutoffs(const char *text) {
    List cutoffs = parse_list(text, '/');
    for (size_t i = 0; i < cutoffs.count; i++) {
        if (cutoffs.items[i].second != 0)
            cutoffs.items[i].first /= cutoffs.items[i].second;
        if (!(cutoffs.items[i].first >= 0 && cutoffs.items[i].first <= 1))
            usage_error("a cutoff is from 0 to 1, unlike one of '%s'", text);
    }
    return cutoffs;
}

static Bench parse_bench(int argc, char **argv) {
    Bench bench = {.settings.rounds = 5};
    const char *sizes = "512,1024,2048,4096,8192,1920x1080", *cutoffs = "1/8,1/3";
    const example_option options[] = {
        {"sizes", "LIST", "sides or WxH (default: 512,1024,2048,4096,8192,1920x1080)", .text = &sizes},
        {"cutoffs", "LIST", "numbers or fractions (default: 1/8,1/3)", .text = &cutoffs},
        {"threads", "N", "for Ceria and for FFTW (default: one for each CPU)", .least = 1, .most = INT_MAX,
         .integer = &bench.settings.threads},
        {"rounds", "N", "turns that each takes (default: 5)", .least = 1, .most = MOST_ROUNDS,
         .integer = &bench.settings.rounds},
        {"pruned-only", NULL, "leaves out FFTW's two-dimensional plans, which are slow to make",
         .flag = &bench.settings.skips_whole},
        {"wisdom", "FILE", "keeps FFTW's plans for the next run on this machine", .text = &bench.wisdom_path},
        {"csv", "FILE", "also writes the figures there", .text = &bench.csv_path},
        {0},
    };
    const example_command command = {.summary = "Times the tuned FFT filter beside FFTW.",
                                     .options = options};
    parse_command_line(argc, argv, &command, NULL);
    bench.sizes = parse_sizes(sizes);
    bench.cutoffs = parse_cutoffs(cutoffs);
    return bench;
}

static FILE *start_csv(const char *path) {
    FILE *csv = fopen(path, "w");
    if (!csv)
        err(EXIT_FAILURE, "%s", path);
    fprintf(csv, "width,height,cutoff,entrant,threads,median_ms,spread,ratio_to_ceria\n");
    return csv;
}

static void write_csv_rows(FILE *csv, RaceSettings settings, const Entrant columns[COLUMNS]) {
    static const char *const names[COLUMNS] = {"ceria", "fftw_whole", "fftw_pruned", "fftw_serial"};
    for (Column i = 0; i < COLUMNS; i++)
        if (columns[i].samples > 0)
            fprintf(csv, "%zu,%zu,%g,%s,%d,%.4f,%.3f,%.3f\n", settings.width, settings.height,
                    settings.cutoff, names[i], columns[i].threads, columns[i].time.value,
                    columns[i].time.spread, lead_over(&columns[CERIA], &columns[i], 1));
}

static void run_races(TaskManager *tm, const Bench *bench, FILE *csv) {
    RaceSettings settings = bench->settings;
    ce_info info = ce_get_info(tm);
    settings.threads = info.spes;
    printf("%d threads, %d-bit vectors, %s.\n", info.spes, info.simd_bits, fftwf_version);
#if defined(__x86_64__) && defined(__clang__)
    printf("Built with Clang, FFTW's pixel passes lack AVX, which flatters Ceria. Quote a build by GCC.\n");
#endif
    print_heading("Milliseconds",
                  (const char *[]){"Ceria", "FFTW, whole", "FFTW, pruned", "FFTW, serial", NULL});
    for (size_t size = 0; size < bench->sizes.count; size++)
        for (size_t cutoff = 0; cutoff < bench->cutoffs.count; cutoff++) {
            settings.width = (size_t)bench->sizes.items[size].first;
            settings.height = (size_t)bench->sizes.items[size].second;
            settings.cutoff = bench->cutoffs.items[cutoff].first;
            Entrant columns[COLUMNS];
            race(tm, settings, columns);
            double lead = lead_over(&columns[CERIA], &columns[FFTW_WHOLE], COLUMNS - FFTW_WHOLE);
            print_row((TableRow){columns, COLUMNS, lead, .target = TARGET_LEAD}, "%zu x %zu, cutoff %.3f",
                      settings.width, settings.height, settings.cutoff);
            print_threads(columns, COLUMNS);
            if (csv)
                write_csv_rows(csv, settings, columns);
            if (bench->wisdom_path && !fftwf_export_wisdom_to_filename(bench->wisdom_path))
                err(EXIT_FAILURE, "%s", bench->wisdom_path);
        }
}

int main(int argc, char **argv) {
    Bench bench = parse_bench(argc, argv);
    FILE *csv = bench.csv_path ? start_csv(bench.csv_path) : NULL;
    TaskManager *tm = open_backend("spe", bench.settings.threads);
    if (!fftwf_init_threads())
        errx(EXIT_FAILURE, "FFTW cannot start its threads");
    if (bench.wisdom_path)
        fftwf_import_wisdom_from_filename(bench.wisdom_path); /* the first run has none */

    run_races(tm, &bench, csv);

    ce_close(tm);
    if (csv && fclose(csv) != 0)
        err(EXIT_FAILURE, "%s", bench.csv_path);
    return EXIT_SUCCESS;
}
