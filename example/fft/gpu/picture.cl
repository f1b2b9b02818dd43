/* Where the stages find pixels and bins. */

/* Only once everything is inlined and unrolled are the indices constants, and the arrays registers. */
#define INLINE static inline __attribute__((always_inline))

INLINE uint parameter(const SchedTask *s, int which) {
    return (uint)ce_get_param(s, which);
}

/* The pixel that stands at `position` of a line: a b c | c b a up to `padded`, and then all over again. */
INLINE uint mirrored(uint position, uint size, uint padded) {
    position &= padded - 1;
    return min(position, 2 * size - 1 - position);
}

/* In float4s, each with the bins of both rows of the pair. */
INLINE uint bin_pair_index(const SchedTask *s, uint u, uint pair) {
    return (u / STRIP_COLUMNS * parameter(s, PARAM_ROW_PAIRS) + pair) * STRIP_COLUMNS + u % STRIP_COLUMNS;
}

/* In float2s. */
INLINE uint bin_index(const SchedTask *s, uint u, uint y) {
    return 2 * bin_pair_index(s, u, y / 2) + y % 2;
}

/* How far bin_index moves for an even number of rows. */
INLINE uint row_distance(uint rows) {
    return rows * STRIP_COLUMNS;
}
