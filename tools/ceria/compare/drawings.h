/* An experiment's plots. They leave out the settings that failed or differ. */
#ifndef CERIA_COMPARE_DRAWINGS_H
#define CERIA_COMPARE_DRAWINGS_H

#include "experiment.h"
#include "output/document.h"

typedef enum Drawing { RANKING, BREAKDOWN, TIME, SPEED_UP, EFFICIENCY, DRAWINGS } Drawing;

/* As --plot takes them, ending in NULL. */
extern const char *const drawing_names[DRAWINGS + 1];

/* Each takes an Experiment that has the figures for it, and writes one <svg>. */
extern DocumentWriter *const drawing_writers[DRAWINGS];
bool can_draw(const Experiment *experiment, Drawing drawing);

DocumentWriter draw_ranking, draw_breakdown, draw_time, draw_speed_up, draw_efficiency;

#endif
