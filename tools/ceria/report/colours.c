/* The timeline's colours, which show on white and on black. */
#include "report.h"

#include "output/page.h"

const char *colour_text(int colour) {
    static const char *const others[COLOURS] = {[COLOUR_OTHER] = "#7a7a7a",
                                                [COLOUR_PROGRAM] = "#b4b4b4",
                                                [COLOUR_IN] = "#7a5fd0",
                                                [COLOUR_OUT] = "#9c6b30",
                                                [COLOUR_DMA] = "#7a5fd0",
                                                [COLOUR_FLIGHT] = "#b49cf0",
                                                [COLOUR_BUILD] = "#c2b500",
                                                [COLOUR_STANDING_BY] = "#6fa8c840",
                                                [COLOUR_CURVE] = "#64829b",
                                                [FIRST_LIMIT_COLOUR + LIMIT_WORKERS] = "#6bb36b",
                                                [FIRST_LIMIT_COLOUR + LIMIT_PATH] = "#c8324b",
                                                [FIRST_LIMIT_COLOUR + LIMIT_SPAWNER] = "#b4b4b4",
                                                [FIRST_LIMIT_COLOUR + LIMIT_KERNELS] = "#1f8a99",
                                                [FIRST_LIMIT_COLOUR + LIMIT_TRANSFERS] = "#7a5fd0",
                                                [FIRST_LIMIT_COLOUR + LIMIT_BUILDS] = "#c2b500",
                                                [FIRST_LIMIT_COLOUR + LIMIT_SCHEDULING] = "#f7b98c"};
    return colour < NAME_COLOURS ? page_colour((size_t)colour) : others[colour];
}

int colour_of(const Report *report, const Span *span) {
    if (span->activity == DOES_WORK)
        return kind_of(report, span->node)->colour;
    return span->activity == CALLS_DMA ? COLOUR_DMA : COLOUR_BUILD;
}

static const char *meaning_in_rows(const Report *report, int colour) {
    FOR_EACH (row, report->rows) {
        if (row->has_dma && (colour == COLOUR_DMA || colour == COLOUR_FLIGHT))
            return colour == COLOUR_DMA ? "in DMA calls" : "DMA beside work";
        if (row->standing_by_ns > 0 && colour == COLOUR_STANDING_BY)
            return "standing by";
        if (row->first_lane == report->run->trace.lanes.count && colour == COLOUR_BUILD)
            return "kernel build";
    }
    return NULL;
}

const char *colour_meaning(const Report *report, int colour) {
    if (colour >= FIRST_LIMIT_COLOUR) {
        Limit limit = colour - FIRST_LIMIT_COLOUR;
        return report->limit_ns[limit] > 0 ? limit_name(limit) : NULL;
    }
    const char *meaning = meaning_in_rows(report, colour);
    if (meaning)
        return meaning;
    FOR_EACH (kind, report->kinds)
        if (kind->colour == colour && kind->work_ns > 0)
            meaning = colour == COLOUR_OTHER           ? "other tasks"
                      : meaning && colour == COLOUR_IN ? "upload or copy"
                                                       : kind->name;
    return meaning;
}
