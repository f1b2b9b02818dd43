#include "drawings.h"

#include "figures.h"

#include <math.h>

const char *const drawing_names[DRAWINGS + 1] = {"ranking", "breakdown", "time", "speed-up", "efficiency"};

DocumentWriter *const drawing_writers[DRAWINGS] = {draw_ranking, draw_breakdown, draw_time, draw_speed_up,
                                                   draw_efficiency};

bool can_draw(const Experiment *experiment, Drawing drawing) {
    for (size_t i = 0; i < experiment->setting_count; i++) {
        Figures figures = figures_of(experiment, &experiment->settings[i]);
        const double needs[DRAWINGS] = {0, 0, figures.threads, figures.threads * figures.speed_up,
                                        figures.efficiency};
        if (is_timed(&experiment->settings[i]) && !isnan(needs[drawing]))
            return true;
    }
    return false;
}
