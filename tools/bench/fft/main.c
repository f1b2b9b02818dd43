/* bench_fft: the tuned filter on `spe` beside the same filter on FFTW. docs/fft.md has the method. */
#include "common/options.h"
#include "race.h"

#include <err.h>
#include <fftw3.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ITEMS = 32, TARGET_RATIO = 2 };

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

static double ratio_of(const Score scores[ENTRANT_COUNT], Entrant peer) {
    return scores[peer].median_ms / scores[CERIA].median_ms;
}

static void print_row(RaceSettings settings, const Score scores[ENTRANT_COUNT]) {
    bool is_missed = false;
    printf("%5zu x %-5zu %6.3f", settings.width, settings.height, settings.cutoff);
    for (Entrant i = 0; i < ENTRANT_COUNT; i++) {
        if (scores[i].median_ms == 0) {
            printf(" | %29s", "not run");
            continue;
        }
        printf(" | %8.3f %5.0f%%", scores[i].median_ms, 100 * scores[i].spread);
        if (i != CERIA) {
            printf(" %7d %4.2fx", scores[i].threads, ratio_of(scores, i));
            is_missed |= ratio_of(scores, i) < TARGET_RATIO;
        }
    }
    printf("%s\n", is_missed ? "  under the target" : "");
    fflush(stdout);
}

static FILE *start_csv(const char *path) {
    FILE *csv = fopen(path, "w");
    if (!csv)
        err(EXIT_FAILURE, "%s", path);
    fprintf(csv, "width,height,cutoff,entrant,threads,median_ms,spread,ratio_to_ceria\n");
    return csv;
}

static void write_csv_rows(FILE *csv, RaceSettings settings, const Score scores[ENTRANT_COUNT]) {
    static const char *const names[ENTRANT_COUNT] = {"ceria", "fftw_whole", "fftw_pruned", "fftw_serial"};
    for (Entrant i = 0; i < ENTRANT_COUNT; i++)
        if (scores[i].median_ms > 0)
            fprintf(csv, "%zu,%zu,%g,%s,%d,%.4f,%.3f,%.3f\n", settings.width, settings.height,
                    settings.cutoff, names[i], scores[i].threads, scores[i].median_ms, scores[i].spread,
                    ratio_of(scores, i));
}

static void run_races(TaskManager *tm, const Bench *bench, FILE *csv) {
    RaceSettings settings = bench->settings;
    ce_info info = ce_get_info(tm);
    settings.threads = info.spes;
    printf("%d threads, %d-bit vectors, %s. The target is %dx.\n", info.spes, info.simd_bits, fftwf_version,
           TARGET_RATIO);
#if defined(__x86_64__) && defined(__clang__)
    printf("Built with Clang, FFTW's pixel passes lack AVX, which flatters Ceria. Quote a build by GCC.\n");
#endif
    printf("%20s | %-15s | %-29s | %-29s | %s\n", "", "Ceria", "FFTW, whole", "FFTW, pruned", "FFTW, serial");
    printf("%-13s cutoff |       ms spread", "   size");
    for (Entrant i = FFTW_WHOLE; i < ENTRANT_COUNT; i++)
        printf(" |       ms spread threads ratio");
    printf("\n");
    for (size_t size = 0; size < bench->sizes.count; size++)
        for (size_t cutoff = 0; cutoff < bench->cutoffs.count; cutoff++) {
            settings.width = (size_t)bench->sizes.items[size].first;
            settings.height = (size_t)bench->sizes.items[size].second;
            settings.cutoff = bench->cutoffs.items[cutoff].first;
            Score scores[ENTRANT_COUNT];
            race(tm, settings, scores);
            print_row(settings, scores);
            if (csv)
                write_csv_rows(csv, settings, scores);
            if (bench->wisdom_path && !fftwf_export_wisdom_to_filename(bench->wisdom_path))
                err(EXIT_FAILURE, "%s", bench->wisdom_path);
        }
}

int main(int argc, char **argv) {
    Bench bench = parse_bench(argc, argv);
    FILE *csv = bench.csv_path ? start_csv(bench.csv_path) : NULL;
    TaskManager *tm;
    if (ce_open(&tm, &(ce_options){.backend = "spe", .workers = bench.settings.threads}) != CE_OK)
        errx(EXIT_FAILURE, "%s", ce_error(NULL));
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
