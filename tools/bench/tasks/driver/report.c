/* Judges the figures against their targets, and prints them. */
#include "driver.h"

#include <math.h>

const char *const outcome_words[] = {
    [LEFT_OUT] = "",         [ABSENT] = "absent", [UNSUPPORTED] = "n/a",
    [TIMED_OUT] = "timeout", [FAILED] = "FAILED", [MEASURED] = "measured",
};

/* ---- Judging ---- */

static double figure_of(const entry *e) {
    return e->state == MEASURED ? e->timed->time.value : NAN;
}

/* NULL if none of that set of runtimes has a figure. */
static const Entrant *best_of(const row *r, unsigned runtimes) {
    return quickest_of(r->entries[__builtin_ctz(runtimes)].timed, (size_t)__builtin_popcount(runtimes));
}

static const char *name_of_best(const row *r, unsigned runtimes) {
    return runtime_names[best_of(r, runtimes) - r->entries[0].timed];
}

static double lead_of(const row *r, runtime_id own, unsigned runtimes) {
    const Entrant *best = best_of(r, runtimes);
    return lead_over(r->entries[own].timed, best, best != NULL);
}

/* What the target bounds, or NaN if a figure for it is missing. */
static double score(const row *r, target t) {
    double own = figure_of(&r->entries[CERIA]);
    if (t.kind == TIMES_FASTER)
        return lead_of(r, CERIA, t.peers);
    if (t.kind == OVER_PREVIOUS)
        return own - figure_of(&r[-1].entries[CERIA]);
    return t.kind == TIMES_PREVIOUS ? own / figure_of(&r[-1].entries[CERIA]) : own;
}

static const char *verdict(const row *r, target t) {
    double value = score(r, t);
    if (isnan(value))
        return "not judged";
    bool is_floor = t.kind == TIMES_FASTER || t.kind == AT_LEAST;
    return (is_floor ? value >= t.bound : value <= t.bound) ? "met" : "MISSED";
}

static void print_target(FILE *file, const row *r, target t) {
    if (isnan(t.bound))
        return;
    if (t.kind == TIMES_FASTER && !isnan(score(r, t)))
        fprintf(file, "%.2fx %s (>= %.3g) ", score(r, t), name_of_best(r, t.peers), t.bound);
    else if (t.kind == TIMES_PREVIOUS && !isnan(score(r, t)))
        fprintf(file, "%.2fx the row above (<= %g) ", score(r, t), t.bound);
    else if (t.kind == OVER_PREVIOUS && !isnan(score(r, t)))
        fprintf(file, "%.0f over the row above (<= %g) ", score(r, t), t.bound);
    else if (t.kind == AT_MOST || t.kind == AT_LEAST)
        fprintf(file, "(%s %g) ", t.kind == AT_MOST ? "<=" : ">=", t.bound);
    fputs(verdict(r, t), file);
}

static void print_targets(FILE *file, const row *r) {
    const target *targets = r->entries[CERIA].what->targets;
    for (int i = 0; i < MOST_TARGETS && targets[i].kind != NO_TARGET; i++) {
        fputs(i ? "; " : "", file);
        print_target(file, r, targets[i]);
    }
}

/* ---- The tables ---- */

static void print_figure(const entry *e) {
    if (e->state != MEASURED) {
        printf(" %8s%10s", outcome_words[e->state], "");
        return;
    }
    Figure figure = e->timed->time;
    printf(" %8.*f", figure.value < 10 ? 2 : figure.value < 100, figure.value);
    if (e->timed->samples > 1 && isfinite(figure.spread))
        printf(" %3.0f%%", 100 * figure.spread);
    else
        printf("%5s", "");
    int threads = e->runtime == CERIA ? e->sharers : e->how.threads;
    if (threads > 0)
        printf(" /%-3d", threads);
    else
        printf("%5s", "");
}

/* How many times faster Ceria is than the best of a set of runtimes. */
static void print_lead(const row *r, unsigned runtimes, int name_width) {
    double lead = lead_of(r, CERIA, runtimes);
    if (isnan(lead))
        printf(" %*s", 8 + name_width, "");
    else
        printf(" %6.2fx %-*s", lead, name_width, name_width ? name_of_best(r, runtimes) : "");
}

static bool is_selected(const row *r) {
    for (int runtime = 0; runtime < RUNTIME_COUNT; runtime++)
        if (r->entries[runtime].state != LEFT_OUT)
            return true;
    return false;
}

static void print_heading(int name_width, int columns) {
    printf("\n%-*s %-7s", name_width, "case", "unit");
    for (int runtime = 0; runtime < columns; runtime++)
        printf(" %8s%10s", runtime_names[runtime], "");
    if (columns > 1)
        printf(" %-16s %-8s", "over best peer", "serial");
    printf("  target\n");
}

static void print_table(const row *rows, size_t count, bool has_peers) {
    int name_width = has_peers ? 20 : 27, columns = has_peers ? RUNTIME_COUNT : 1, printed = 0;
    for (const row *r = rows; r < rows + count; r++) {
        const bench_case *what = r->entries[CERIA].what;
        if (!is_selected(r) || has_peers != (peers_of(what) != 0))
            continue;
        if (printed++ == 0)
            print_heading(name_width, columns);
        printf("%-*s %-7s", name_width, what->name, unit_of(what));
        for (int runtime = 0; runtime < columns; runtime++)
            print_figure(&r->entries[runtime]);
        if (has_peers) {
            print_lead(r, ALL_PEERS, 8);
            print_lead(r, 1u << SERIAL, 0);
        }
        printf("  ");
        print_targets(stdout, r);
        printf("\n");
    }
}

static void print_cpu_name(void) {
    FILE *file = fopen("/proc/cpuinfo", "r");
    require(file != NULL, "cannot read /proc/cpuinfo");
    char line[LINE_BYTES], name[LINE_BYTES] = "an unnamed CPU";
    while (fgets(line, sizeof line, file) && sscanf(line, "model name : %255[^\n]", name) != 1) {
    }
    fclose(file);
    fputs(name, stdout);
}

void print_report(const row *rows, size_t count, const run_plan *plan) {
    printf("%d cores of ", plan->cores);
    print_cpu_name();
    printf(", %d-bit vectors\nMedians of up to %d fresh processes, each with their interquartile range\n",
           plan->simd_bits, plan->rounds);
    printf("After a slash: the threads that a peer was given, or that really shared Ceria's work\n");
    if (plan->shrink > 1)
        printf("Sizes are divided by %d, so the targets do not apply\n", plan->shrink);
    print_table(rows, count, true);
    print_table(rows, count, false);
}

/* ---- CSV ---- */

static void write_entry(FILE *file, const row *r, const entry *e, const run_plan *plan) {
    fprintf(file, "%s,%s,%d,%s,%s,%d,%.0d,%s,%zu,", e->what->name, unit_of(e->what), plan->cores,
            runtime_names[e->runtime], e->how.words, e->how.threads, e->sharers, outcome_words[e->state],
            e->timed->samples);
    if (e->state == MEASURED)
        fprintf(file, "%g,%g,%g,", e->timed->time.value, e->timed->least, e->timed->most);
    else
        fputs(",,,", file);
    double speedup = lead_of(r, e->runtime, ALL_PEERS);
    if (!isnan(speedup))
        fprintf(file, "%.3f", speedup);
    fputc(',', file);
    if (e->runtime == CERIA)
        print_targets(file, r);
    fputc('\n', file);
}

void write_csv(FILE *file, const row *rows, size_t count, const run_plan *plan) {
    fputs("case,unit,cores,runtime,variant,threads,sharers,outcome,rounds,median,least,most,times_best_peer,"
          "target\n",
          file);
    for (const row *r = rows; r < rows + count; r++)
        for (const entry *e = r->entries; e < r->entries + RUNTIME_COUNT; e++)
            if (e->state != LEFT_OUT)
                write_entry(file, r, e, plan);
}
