#include "core/schedule/split.h"

/* A thread's first claim takes this fraction of what is left of a part, and later ones the second. A claim of
 * cheap units may be larger, up to the third times all that the thread has run. */
enum { FIRST_CLAIM_DIVISOR = 8, CLAIM_DIVISOR = 3, CLAIM_GROWTH = 16 };

static int64_t portion(int64_t length, int64_t weight, int64_t total) {
    return length / total * weight + (length % total * weight + total - 1) / total;
}

struct piece split_by_weight(struct piece all, int64_t first, int64_t end, int64_t total) {
    int64_t length = all.end - all.first;
    return (struct piece){all.first + portion(length, first, total), all.first + portion(length, end, total)};
}

struct piece split_part(struct piece all, int i, int count) {
    int64_t length = all.end - all.first;
    if (count == 1)
        return all;
    int64_t step = length >= (int64_t)count * FIRST_CLAIM_DIVISOR * CLAIM_ALIGNMENT ? CLAIM_ALIGNMENT : 1;
    int64_t steps = step > 1 ? length / CLAIM_ALIGNMENT : length, each = steps / count,
            larger = steps % count;
    int64_t first = all.first + (i * each + ce_least_(i, larger)) * step;
    return (struct piece){first, i + 1 < count ? first + (each + (i < larger)) * step : all.end};
}

struct piece split_part_in_steps(struct piece all, int64_t step, int i, int count) {
    struct piece steps = split_part((struct piece){0, (all.end - all.first + step - 1) / step}, i, count);
    return (struct piece){all.first + steps.first * step, ce_least_(all.first + steps.end * step, all.end)};
}

int64_t split_units_in(const struct pace *pace, int64_t ns) {
    return (int64_t)((double)pace->timed * (double)ns / (double)(pace->timed_ns + 1));
}

int64_t split_claim(const struct pace *pace, int64_t left) {
    int64_t size = left / FIRST_CLAIM_DIVISOR;
    if (pace->done) {
        /* While nobody else can claim, a claim only serves to time the units again. */
        int64_t worthwhile = split_units_in(pace, pace->is_alone ? OPEN_PART_NS : MIN_CLAIM_NS);
        int64_t cheap = ce_least_(worthwhile / CLAIM_GROWTH, pace->done) * CLAIM_GROWTH;
        size = cheap > left / CLAIM_DIVISOR ? cheap : left / CLAIM_DIVISOR;
    }
    return size >= left ? left : size >= CLAIM_ALIGNMENT ? size - size % CLAIM_ALIGNMENT : size ? size : 1;
}

bool split_should_open(const struct pace *pace, struct piece part, struct piece claim, bool are_all_busy) {
    int64_t left = part.end - claim.end;
    if (pace->done == 0)
        return left > 0 && (claim.first != part.first || part.end - part.first < FEW_UNITS);
    return left > split_units_in(pace, are_all_busy ? BUSY_OPEN_PART_NS : OPEN_PART_NS);
}
