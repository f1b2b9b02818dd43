#include "track.h"

#include <math.h>

enum { STUB_HEIGHT = 4 };

void track_paint(Track *track, double from, double to, int colour) {
    if (!track->cover)
        track->cover = allocate((size_t)track->width, sizeof *track->cover);
    track->colours |= 1U << colour;
    for (int column = (int)from; column < track->width && column < to; column++)
        track->cover[column][colour] += (float)((fmin(to, column + 1) - fmax(from, column)) / track->lanes);
}

/* Turns each colour's cover into the height of its top, in whole pixels. What is there at all can be seen. */
static void stack_column(float cover[COLOURS], const Track *track) {
    const float least = track->lanes == 1 ? STUB_HEIGHT : 1;
    for (int colour = 1; colour < COLOURS; colour++)
        cover[colour] += cover[colour - 1];
    float all = cover[COLOURS - 1];
    for (int colour = 0; colour < COLOURS && all > 0; colour++)
        cover[colour] = rintf(cover[colour] / all * fmaxf(least, fminf(all, 1) * (float)track->height));
}

static int top_of(const Track *track, int column, int colour) {
    return colour < 0 ? 0 : (int)track->cover[column][colour];
}

static void draw_colour(FILE *out, const Track *track, int colour) {
    fprintf(out, "<path class=\"bars\" fill=\"%s\" d=\"", colour_text(colour));
    for (int column = 0, end; column < track->width; column = end) {
        int low = top_of(track, column, colour - 1), high = top_of(track, column, colour);
        for (end = column + 1; end < track->width; end++)
            if (top_of(track, end, colour - 1) != low || top_of(track, end, colour) != high)
                break;
        if (high > low)
            fprintf(out, "M%d %dh%dv%dh-%dz", track->left + column, track->top + track->height - high,
                    end - column, high - low, end - column);
    }
    fputs("\"/>\n", out);
}

void track_draw(FILE *out, Track *track) {
    if (!track->cover)
        return;
    for (int column = 0; column < track->width; column++)
        stack_column(track->cover[column], track);
    for (int colour = 0; colour < COLOURS; colour++)
        if (track->colours >> colour & 1)
            draw_colour(out, track, colour);
    free(track->cover);
    track->cover = NULL;
}
