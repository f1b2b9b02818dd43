/* Stockham's transform of a line, in natural order on both sides: no bit reversal. An item does as many
 * radix-2 levels as its slots allow before the points change hands, so 16 slots make a radix-16 pass. */

INLINE float2 add_product(float2 a, float2 w, float2 b) {
    return (float2)(a.x + w.x * b.x - w.y * b.y, a.y + w.x * b.y + w.y * b.x);
}

INLINE float2 quarter_turned(float2 a) {
    return (float2)(a.y, -a.x);
}

/* cos(pi k / HALF_TURN), for a quarter turn. */
enum { HALF_TURN = 32 };
static __constant const float cosines[HALF_TURN / 2 + 1] = {1,
                                                            0.995184727f,
                                                            0.980785280f,
                                                            0.956940336f,
                                                            0.923879533f,
                                                            0.881921264f,
                                                            0.831469612f,
                                                            0.773010453f,
                                                            0.707106781f,
                                                            0.634393284f,
                                                            0.555570233f,
                                                            0.471396737f,
                                                            0.382683432f,
                                                            0.290284677f,
                                                            0.195090322f,
                                                            0.098017140f,
                                                            0};

/* An item loads one factor a level, and turns it by constants for the others: arithmetic is cheaper than
 * loads, which compete with the points for the cache. In the first pass that one factor is 1. */
INLINE float2 spin_factor(float2 first, uint run, uint span, uint k) {
    bool is_second_half = 2 * k >= span; /* which is the first half, a quarter turn on */
    uint angle = k * (HALF_TURN / span) % (HALF_TURN / 2);
    float2 w = (float2)(cosines[angle], -cosines[HALF_TURN / 2 - angle]);
    if (run > 1)
        w = angle == 0 ? first : (float2)(first.x * w.x - first.y * w.y, first.x * w.y + first.y * w.x);
    return is_second_half ? quarter_turned(w) : w;
}

/* Joins transforms of run * span points in pairs. Each lies in `span` slots of `run` items. */
INLINE void butterflies(const Line *line, __global const float2 *factors, uint run, uint span,
                        float2 *points) {
    float2 first = factors[run * span + line->item % run];
    float2 joined[SLOTS];
#pragma unroll
    for (uint i = 0; i < SLOTS / 2; i++) {
        uint k = i % span;
        float2 a = points[i], b = points[i + SLOTS / 2];
        bool is_exact = run == 1 && 2 * k % span == 0; /* the factor is 1 or -i */
        float2 exact = k == 0 ? b : quarter_turned(b);
        float2 sum = is_exact ? a + exact : add_product(a, spin_factor(first, run, span, k), b);
        joined[2 * i - k] = sum;
        joined[2 * i - k + span] = is_exact ? a - exact : 2 * a - sum;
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
