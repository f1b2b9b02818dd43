#include "track.h"

#include <math.h>

void track_paint(Track *track, double from, double to, int colour) {
    if (!track->cover)
        track->cover = allocate((size_t)track->width, sizeof *track->cover);
    for (int column = (int)from; column < track->width && column < to; column++)
        track->cover[column][colour] += (float)((fmin(to, column + 1) - fmax(from, column)) / track->lanes);
}

/* The height of the colours before `colour`, in whole pixels. What is there at all gets one. */
static int height_below(const Track *track, int column, int colour) {
    double below = 0, all = 0;
    for (int i = 0; i < COLOURS; i++) {
        below += i < colour ? track->cover[column][i] : 0;
        all += track->cover[column][i];
    }
    if (all == 0)
        return 0;
    return (int)rint(below / all * fmax(1, fmin(all, 1) * track->height));
}

static void draw_colour(FILE *out, const Track *track, int colour) {
    bool has_begun = false;
    for (int column = 0, end; column < track->width; column = end) {
        int low = height_below(track, column, colour), high = height_below(track, column, colour + 1);
        end = column + 1;
        if (low == high)
            continue;
        while (end < track->width && height_below(track, end, colour) == low &&
               height_below(track, end, colour + 1) == high)
            end++;
        if (!has_begun)
            fprintf(out, "<path class=\"bars\" fill=\"%s\" d=\"", colour_text(colour));
        has_begun = true;
        fprintf(out, "M%d %dh%dv%dh-%dz", track->left + column, track->top + track->height - high,
                end - column, high - low, end - column);
    }
    fputs(has_begun ? "\"/>\n" : "", out);
}

void track_draw(FILE *out, Track *track) {
    for (int colour = 0; colour < COLOURS && track->cover; colour++)
        draw_colour(out, track, colour);
    free(track->cover);
    track->cover = NULL;
}
