#include "format.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static Short with_unit(double value, const char *space, const char *unit) {
    enum { MOST_DECIMALS = 6 };
    const double rounds_up = 1.0005; /* 9.996 prints as 10.0 */
    int decimals =
        value == 0 ? 0 : (int)fmin(fmax(2 - floor(log10(fabs(value) * rounds_up)), 0), MOST_DECIMALS);
    Short result;
    snprintf(result.text, sizeof result.text, "%.*f%s%s", decimals, value, space, unit);
    return result;
}

static Short in_units(double value, double step, const char *const *units) {
    const double four_digits = 999.5;
    if (fabs(value) < four_digits && value == floor(value)) {
        Short whole;
        snprintf(whole.text, sizeof whole.text, "%.0f %s", value, *units);
        return whole;
    }
    for (; fabs(value) >= four_digits && units[1]; units++)
        value /= step;
    return with_unit(value, " ", *units);
}

Short format_number(double value) {
    return with_unit(value, "", "");
}

Short format_time(double ns) {
    return in_units(ns, 1000, (const char *const[]){"ns", "µs", "ms", "s", NULL});
}

Short format_bytes(double bytes) {
    return in_units(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

Short format_percent(double share) {
    Short result;
    snprintf(result.text, sizeof result.text, "%.0f%%", 100 * share);
    return result;
}

Short format_fine_percent(double share) {
    Short result;
    snprintf(result.text, sizeof result.text, "%.*f%%", fabs(share) < 0.0995, 100 * share);
    return result;
}

Short without_zeros(Short quantity) {
    char *point = strchr(quantity.text, '.');
    if (!point)
        return quantity;
    char *unit = point + 1 + strspn(point + 1, "0123456789"), *end = unit;
    while (end[-1] == '0')
        end--;
    memmove(end == point + 1 ? point : end, unit, strlen(unit) + 1);
    return quantity;
}
