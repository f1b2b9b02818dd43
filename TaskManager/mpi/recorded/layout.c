#include "mpi/recorded/layout.h"

#include "tuning.h"

/* A layout must promise to be quicker by this fraction, or noise would move the graph. */
enum { GAIN_DIVISOR = 10, MOST_DOUBLINGS = 6 };

/* A layout that has not been timed lately is expected to share the work evenly, so that it is tried. */
static int64_t expected_ns(const struct layout_chooser *chooser, enum team_layout layout, bool is_here) {
    const struct layout_trial *trial = &chooser->trials[layout];
    if (trial->run_ns > 0 && (is_here || chooser->busy_ns < trial->stands_until))
        return trial->run_ns;
    return (int64_t)((double)chooser->work_ns / chooser->facts[layout].width) +
           chooser->facts[layout].transit_ns;
}

enum team_layout layout_find_better(struct layout_chooser *chooser, enum team_layout here, int64_t runs) {
    int64_t here_ns = expected_ns(chooser, here, true), least_ns = here_ns - here_ns / GAIN_DIVISOR;
    enum team_layout best = here;
    for (enum team_layout layout = 0; layout < TEAM_LAYOUTS; layout++) {
        if (layout != here && chooser->facts[layout].width > 0 &&
            expected_ns(chooser, layout, false) < least_ns) {
            least_ns = expected_ns(chooser, layout, false);
            best = layout;
        }
    }
    chooser->gain_ns = here_ns - least_ns;
    chooser->missed_gain_ns = best == here ? 0 : chooser->missed_gain_ns + runs * chooser->gain_ns;
    return best;
}

/* Unless the waiting runs repay it, a change is a bet that there will be as many runs again. One to other
 * ranks may then cost only a fraction of the time so far, so that more ranks never make a program much
 * slower. */
bool layout_change_pays(const struct layout_chooser *chooser, enum team_layout to, int64_t cost_ns,
                        int64_t waiting_runs) {
    if (chooser->gain_ns * waiting_runs >= (to == ALL_RANKS ? FIRST_MOVING_MARGIN : 1) * cost_ns)
        return true;
    return chooser->missed_gain_ns >= cost_ns &&
           (to != ALL_RANKS || chooser->busy_ns >= LAYOUT_TRIAL_DIVISOR * cost_ns);
}

int64_t layout_note_run(struct layout_chooser *chooser, enum team_layout here, int64_t ns, int64_t work_ns) {
    int64_t runs = ++chooser->period_runs;
    chooser->busy_ns += ns;
    chooser->period_ns += ns;
    chooser->period_work_ns = runs == 1 ? work_ns : ce_least_(chooser->period_work_ns, work_ns);
    if (chooser->period_ns < LAYOUT_PERIOD_NS)
        return 0;
    /* One slow period is more likely a lost CPU than a change in the graph. */
    struct layout_trial *trial = &chooser->trials[here];
    int64_t mean_ns = chooser->period_ns / runs + 1;
    trial->run_ns = chooser->periods++ == 0 ? mean_ns : ce_least_(mean_ns, trial->run_ns + trial->run_ns / 4);
    chooser->work_ns = chooser->period_work_ns;
    chooser->period_ns = chooser->period_runs = 0;
    return runs;
}

/* Each further trial of a layout comes later. */
void layout_note_change(struct layout_chooser *chooser, enum team_layout from, int64_t cost_ns) {
    struct layout_trial *trial = &chooser->trials[from];
    int64_t trial_ns = cost_ns + LAYOUT_PERIOD_NS + 2 * trial->run_ns;
    trial->stands_until =
        chooser->busy_ns + (LAYOUT_TRIAL_DIVISOR << ce_least_(trial->count++, MOST_DOUBLINGS)) * trial_ns;
    chooser->missed_gain_ns = chooser->period_ns = chooser->period_runs = chooser->periods = 0;
}
