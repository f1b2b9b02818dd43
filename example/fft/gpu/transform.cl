/* Stockham's transform of a line, in natural order on both sides: no bit reversal. An item does as many
 * radix-2 levels as its slots allow before the points change hands, so 16 slots make a radix-16 pass. */

INLINE float2 add_product(float2 a, float2 w, float2 b) {
    return (float2)(a.x + w.x * b.x - w.y * b.y, a.y + w.x * b.y + w.y * b.x);
}

/* The second half of a level's factors is the first, a quarter turn on. */
INLINE float2 spin_factor(__global const float2 *level, uint run, uint span, uint k) {
    if (2 * k < span)
        return level[k * run];
    float2 w = level[(k - span / 2) * run];
    return (float2)(w.y, -w.x);
}

/* Joins transforms of run * span points in pairs. Each lies in `span` slots of `run` items. */
INLINE void butterflies(const Line *line, __global const float2 *factors, uint run, uint span,
                        float2 *points) {
    __global const float2 *level = factors + run * span + line->item % run;
    float2 joined[SLOTS];
#pragma unroll
    for (uint i = 0; i < SLOTS / 2; i++) {
        uint k = i % span;
        float2 a = points[i], b = points[i + SLOTS / 2];
        bool is_one = run == 1 && k == 0;
        float2 sum = is_one ? a + b : add_product(a, spin_factor(level, run, span, k), b);
        joined[2 * i - k] = sum;
        joined[2 * i - k + span] = is_one ? a - b : 2 * a - sum;
    }
#pragma unroll
    for (uint k = 0; k < SLOTS; k++)
        points[k] = joined[k];
}

INLINE void pass(const Line *line, __global const float2 *factors, uint run, uint first_span,
                 float2 *points) {
#pragma unroll
    for (uint span = 1; span < SLOTS; span *= 2)
        if (span >= first_span)
            butterflies(line, factors, run, span, points);
}

/* With real and imaginary parts swapped before and after, this is the inverse, times the length. */
INLINE void transform(const Line *line, __global const float2 *factors, float2 *points) {
    uint done = 1;
#pragma unroll
    for (; done < line->items; done *= SLOTS) {
        pass(line, factors, done, 1, points);
        regroup(line, done, points);
    }
    pass(line, factors, line->items, done / line->items, points);
}
