#include "axis.h"

#include <math.h>

/* Round number n of ... 0.5, 1, 2, 5, 10 ..., where number 0 is 1. */
static double round_number(int n) {
    static const double leads[] = {1, 2, 5};
    int decade = (int)floor(n / 3.0);
    return leads[n - 3 * decade] * pow(10, decade);
}

static int first_round_from(double value) {
    int n = 3 * (int)floor(log10(value));
    while (round_number(n) < value * (1 - 1e-9))
        n++;
    return n;
}

/* No step is too small for labels of three digits. */
Axis linear_axis(double least, double most, double from, double to) {
    enum { MOST_STEPS = 7 };
    most = most > 0 ? most : 1;
    double finest = pow(10, floor(log10(most)) - 2);
    double step = round_number(first_round_from(fmax((most - least) / MOST_STEPS, finest)));
    double first = floor(least / step + 1e-9), last = fmax(ceil(most / step - 1e-9), first + 1);
    Axis axis = {.low = first * step, .from = from, .to = to, .tick_count = 1 + (int)(last - first)};
    for (int i = 0; i < axis.tick_count; i++)
        axis.high = axis.ticks[i] = (first + i) * step;
    return axis;
}

/* A long axis has ticks only at powers of ten, and a short one has those of a linear axis. */
Axis logarithmic_axis(double least, double most, double from, double to) {
    enum { MOST_FINE_STEPS = 9, LEAST_RATIO = 7 };
    const double margin = fmax(pow(most / least, 0.04), 1.02);
    Axis axis = {true, least / margin, most * margin, from, to, .tick_count = 0};
    if (most < LEAST_RATIO * least) {
        Axis even = linear_axis(axis.low, axis.high, from, to);
        for (int i = 0; i < even.tick_count; i++)
            if (even.ticks[i] >= axis.low && even.ticks[i] <= axis.high)
                axis.ticks[axis.tick_count++] = even.ticks[i];
        return axis;
    }
    int first = first_round_from(axis.low), end = first_round_from(axis.high);
    for (int n = first; n < end && axis.tick_count < MOST_TICKS; n++)
        if (end - first <= MOST_FINE_STEPS || n % 3 == 0)
            axis.ticks[axis.tick_count++] = round_number(n);
    return axis;
}

double place_on(const Axis *axis, double value) {
    double share = axis->is_logarithmic ? log(value / axis->low) / log(axis->high / axis->low)
                                        : (value - axis->low) / (axis->high - axis->low);
    return axis->from + share * (axis->to - axis->from);
}
