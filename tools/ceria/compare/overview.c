/* The table and its notes, which the terminal and the page share. */
#include "allocate.h"
#include "figures.h"
#include "output/format.h"
#include "present.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_figure(Table *table, double value, Short (*format)(double)) {
    table_add(table, "%s", isnan(value) ? "" : format(value).text);
}

static Short as_count(double count) {
    Short result = {""};
    if (count > 0)
        snprintf(result.text, sizeof result.text, "%.0f", count);
    return result;
}

static void add_verdict(Table *table, const Experiment *experiment, const Setting *setting) {
    Verdict verdict = verdict_of(experiment, setting);
    if (verdict >= DIFFERS)
        table_add(table, verdict == FAILED ? "FAILED" : "DIFFERS")->is_bad = true;
    else if (verdict == AGREES && setting->largest_difference > 0)
        table_add(table, "agrees within %.2g", setting->largest_difference);
    else
        table_add(table, "%s", verdict_name(verdict));
}

static void add_row(Table *table, const Experiment *experiment, const Setting *setting, bool has_ranks) {
    Figures figures = figures_of(experiment, setting);
    const double *median = figures.median.of;
    table_add(table, "%s", setting->backend);
    table_add(table, "%s", policy_of(setting));
    add_figure(table, setting->ranks, as_count);
    add_figure(table, setting->workers, as_count);
    add_figure(table, median[START_NS], format_time);
    add_figure(table, median[WORK_NS], format_time);
    add_figure(table, figures.spread, format_percent);
    add_figure(table, figures.speed_up, format_number);
    add_figure(table, figures.efficiency, format_percent);
    add_figure(table, median[TOTAL_NS], format_time);
    if (isnan(median[PPE_TASKS]))
        table_add(table, "%s", "");
    else if (has_ranks)
        table_add(table, "%.0f/%.0f/%.0f/%.0f", median[PPE_TASKS], median[SPE_TASKS], median[GPU_TASKS],
                  median[REMOTE_TASKS]);
    else
        table_add(table, "%.0f/%.0f/%.0f", median[PPE_TASKS], median[SPE_TASKS], median[GPU_TASKS]);
    double moved = 0;
    for (int measure = UPLOAD_BYTES; measure < MEASURES; measure++)
        moved += median[measure];
    add_figure(table, moved, format_bytes);
    add_verdict(table, experiment, setting);
}

void show_table(FILE *out, const Experiment *experiment, void (*show)(FILE *out, const Table *table)) {
    const Setting *settings = experiment->settings;
    bool has_ranks = false, has_policies = false;
    for (size_t i = 0; i < experiment->setting_count; i++) {
        has_ranks |= settings[i].ranks > 0;
        has_policies |= *policy_of(&settings[i]) && strcmp(policy_of(&settings[i]), policy_of(settings)) != 0;
    }
    const Column columns[] = {{"Backend", false, false},
                              {"Policy", false, !has_policies},
                              {"Ranks", true, !has_ranks},
                              {"Workers", true, false},
                              {"Start-up", true, false},
                              {"Work", true, false},
                              {"Spread", true, false},
                              {"Speed-up", true, false},
                              {"Efficiency", true, false},
                              {"Total", true, false},
                              {has_ranks ? "PPE/SPE/GPU/remote" : "PPE/SPE/GPU tasks", true, false},
                              {"Moved", true, false},
                              {"Result", false, false}};
    Table table = {.columns = columns, .column_count = sizeof columns / sizeof *columns};
    for (size_t i = 0; i < experiment->setting_count; i++)
        add_row(&table, experiment, &settings[i], has_ranks);
    show(out, &table);
    table_free(&table);
}

/* NULL if there is nothing to say. */
static char *note_on(const Experiment *experiment, const Setting *setting) {
    Label label = label_of(experiment, setting);
    if (setting->has_failed)
        return new_text("%s: FAILED: %s", label.text, setting->problem.text);
    if (setting->differing == 0)
        return NULL;
    const char *advice = setting == experiment->settings
                             ? ". So the result changes from run to run; --ignore can leave out times."
                             : "";
    return new_text("%s: DIFFERS in %d of %d runs: %s%s", label.text, setting->differing, setting->checked,
                    setting->problem.text, advice);
}

static const char *why_unchecked(const Experiment *experiment) {
    if (experiment->request.skips_check)
        return NULL;
    if (!experiment->reference.start)
        return "No result is checked, since ppe gave none.";
    if (experiment->reference.size == 0)
        return "The result on ppe is empty, so agreeing with it shows nothing. --result names a file to "
               "check.";
    return NULL;
}

void show_notes(FILE *out, const Experiment *experiment,
                void (*show)(FILE *out, const char *note, bool is_bad)) {
    for (size_t i = 0; i < experiment->setting_count; i++) {
        char *note = note_on(experiment, &experiment->settings[i]);
        if (note)
            show(out, note, true);
        free(note);
    }
    if (why_unchecked(experiment))
        show(out, why_unchecked(experiment), false);
}

static void put_shell_word(FILE *out, const char *word) {
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    const char *quote = *word && word[strspn(word, safe)] == '\0' ? "" : "'";
    fputs(quote, out);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", out);
        else
            putc(*word, out);
    fputs(quote, out);
}

char *quoted_program(const Experiment *experiment) {
    char *text = NULL;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));
    for (char **word = experiment->request.program; *word; word++) {
        put_shell_word(out, *word);
        fputs(word[1] ? " " : "", out);
    }
    fclose(out);
    return allocated(text);
}
