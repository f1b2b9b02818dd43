#include "strips.h"

enum {
    ROWS_HEIGHT = 420, /* if the rows' own limits allow */
    LEAST_PITCH = 14,
    MOST_PITCH = 30,
    LIMITS_HEIGHT = 14,
    CURVE_HEIGHT = 36,
    FLIGHTS_HEIGHT = 7,
    GAP = 8,
};

static void add_strip(Strips *strips, Strip strip, int gap) {
    const Strip *above = strips->count ? &strips->at[strips->count - 1] : NULL;
    strip.top = (above ? above->top + above->height : 0) + gap;
    APPEND(*strips, strip);
}

Strips strips_of(const Report *report) {
    int pitch = (int)earlier(later(ROWS_HEIGHT / (report->rows.count + 1), LEAST_PITCH), MOST_PITCH);
    int gap = pitch / 5, height = pitch - gap;
    Strips strips = {0};
    add_strip(&strips, (Strip){SHAPE_LIMITS, "Limit", &report->limits, 0, 1, .height = LIMITS_HEIGHT}, GAP);
    add_strip(&strips, (Strip){SHAPE_CURVE, "Ready tasks", &report->ready, 0, 1, .height = CURVE_HEIGHT},
              GAP);
    add_strip(&strips, (Strip){SHAPE_CURVE, "Busy workers", &report->busy, 0, 1, .height = CURVE_HEIGHT},
              GAP);
    add_strip(&strips, (Strip){SHAPE_PATH, "Critical path", &report->path, 0, 1, .height = height}, GAP);
    FOR_EACH (row, report->rows) {
        if (row->is_hidden)
            continue;
        uint32_t lane = row->first_lane;
        add_strip(
            &strips,
            (Strip){SHAPE_LANES, row->label, &report->standing_by[lane], lane, row->lanes, .height = height},
            lane == 0 ? 2 * GAP : gap);
        if (row->has_dma)
            add_strip(&strips,
                      (Strip){SHAPE_FLIGHTS, "", &report->flights[lane], lane, row->lanes,
                              .height = FLIGHTS_HEIGHT},
                      1);
    }
    return strips;
}

int colour_of_bar(Shape shape, const Bar *bar) {
    static const int colours[] = {
        [SHAPE_CURVE] = COLOUR_CURVE, [SHAPE_LANES] = COLOUR_STANDING_BY, [SHAPE_FLIGHTS] = COLOUR_FLIGHT};
    return shape == SHAPE_LIMITS ? FIRST_LIMIT_COLOUR + (int)bar->value : colours[shape];
}
