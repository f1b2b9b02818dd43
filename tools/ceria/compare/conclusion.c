/* Which setting won, whether that is beyond the noise, and whether all agree. */
#include "figures.h"
#include "output/document.h"
#include "output/format.h"
#include "output/text.h"
#include "present.h"

#include <math.h>
#include <stdlib.h>

/* With fewer runs of each, no outcome passes the test below. */
enum { FEWEST_RUNS = 4 };

/* Mann and Whitney's rank test, two-sided at 5%, by its normal approximation. It assumes no shape of the
 * noise, and one disturbed run counts no more than any other. */
static bool is_surely_faster(const Setting *fast, const Setting *slow, enum Measure measure) {
    const double normal_bound = 1.96;
    double wins = 0, m = fast->sample_count, n = slow->sample_count;
    for (const Sample *a = fast->samples; a < fast->samples + fast->sample_count; a++)
        for (const Sample *b = slow->samples; b < slow->samples + slow->sample_count; b++)
            wins += a->of[measure] == b->of[measure] ? 0.5 : a->of[measure] < b->of[measure];
    return wins - m * n / 2 - 0.5 > normal_bound * sqrt(m * n * (m + n + 1) / 12);
}

/* A policy's name may hold a line end. */
static void put_label(FILE *out, const Experiment *experiment, const char *before, const Setting *setting) {
    fputs(before, out);
    put_plain(out, label_of(experiment, setting).text);
}

static void put_winner(FILE *out, const Experiment *experiment, Place best) {
    double speed_up = figures_of(experiment, best.setting).speed_up;
    put_label(out, experiment, "The fastest setting is ", best.setting);
    fprintf(out, ": its work takes %s", format_time(best.ns).text);
    if (best.setting != experiment->settings && !isnan(speed_up))
        fprintf(out, ", %s times as fast as ppe", format_number(speed_up).text);
    fputs(".\n", out);
}

static void put_lead(FILE *out, const Experiment *experiment, Ranking ranking) {
    const Setting *best = ranking.at[0].setting, *next = ranking.at[1].setting;
    put_label(out, experiment, "Next is ", next);
    fprintf(out, ", which takes %s longer.\n",
            format_fine_percent(ranking.at[1].ns / ranking.at[0].ns - 1).text);
    size_t rivals = 0;
    for (size_t i = 1; i < ranking.count; i++)
        rivals += !is_surely_faster(best, ranking.at[i].setting, WORK_NS);
    if (best->sample_count < FEWEST_RUNS || next->sample_count < FEWEST_RUNS)
        fprintf(out, "It takes --repeat %d or more to tell that from noise.\n", FEWEST_RUNS);
    else if (rivals == 0)
        fputs("That lead is beyond the noise.\n", out);
    else
        fprintf(out,
                "The win is within the noise: %zu other setting%s may be as fast, and a larger --repeat may "
                "tell.\n",
                rivals, rivals == 1 ? "" : "s");
}

static void put_other_winner(FILE *out, const Experiment *experiment, const Setting *best) {
    Ranking totals = rank_settings(experiment, TOTAL_NS);
    if (is_surely_faster(totals.at[0].setting, best, TOTAL_NS)) {
        put_label(out, experiment, "For the whole process, with its start-up, the fastest is ",
                  totals.at[0].setting);
        fprintf(out, ": %s against %s.\n", format_time(totals.at[0].ns).text,
                format_time(figures_of(experiment, best).median.of[TOTAL_NS]).text);
    }
    free(totals.at);
}

static void put_agreement(FILE *out, const Experiment *experiment) {
    size_t counts[FAILED + 1] = {0}, all = experiment->setting_count;
    for (size_t i = 0; i < all; i++)
        counts[verdict_of(experiment, &experiment->settings[i])]++;
    if (counts[DIFFERS] + counts[FAILED] > 0)
        fprintf(
            out,
            "Not all agree: of %zu settings, %zu gave another result and %zu failed. Those are not ranked.\n",
            all, counts[DIFFERS], counts[FAILED]);
    else if (counts[UNCHECKED] > 0)
        fprintf(out, "%s were not checked.\n", counts[UNCHECKED] == all ? "The results" : "Some results");
    else if (all > 1)
        fprintf(out, "All %zu settings agree on the result.\n", all);
}

static void put_conclusion(FILE *out, const void *subject) {
    Ranking ranking = rank_settings(subject, WORK_NS);
    if (ranking.count == 0) {
        fputs("No setting has a time to compare.\n", out);
    } else {
        put_winner(out, subject, ranking.at[0]);
        if (ranking.count > 1)
            put_lead(out, subject, ranking);
        put_other_winner(out, subject, ranking.at[0].setting);
    }
    put_agreement(out, subject);
    free(ranking.at);
}

char *conclusion_of(const Experiment *experiment) {
    return written_text(put_conclusion, experiment);
}
