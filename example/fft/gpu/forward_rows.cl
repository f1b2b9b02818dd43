/* Converts, mirrors and transforms the picture's rows, two real rows as one complex line. It stores twice
 * each row's bins from u = 0 to W / 2, of which the others are conjugates. */

INLINE void load_rows(const SchedTask *s, const Line *line, bool has_floats, bool has_margin,
                      __global const void *pixels, float2 *points) {
    __global const float *floats = pixels;
    __global const uchar *bytes = pixels;
    uint width = parameter(s, PARAM_WIDTH), last_row = parameter(s, PARAM_HEIGHT) - 1;
    size_t upper = min(2 * line->number, last_row) * width,
           lower = min(2 * line->number + 1, last_row) * width;
#pragma unroll
    for (uint k = 0; k < SLOTS; k++) {
        size_t x = has_margin ? mirrored(point_in_slot(line, k), width, parameter(s, PARAM_PADDED_WIDTH))
                              : (size_t)line->item + k * line->items;
        points[k] = has_floats ? (float2)(floats[upper + x], floats[lower + x])
                               : (float2)((float)bytes[upper + x], (float)bytes[lower + x]);
    }
}

/* Bin u of both rows, from bins u and -u of their line. */
INLINE float4 separate_rows(float2 bin, float2 opposite) {
    return (float4)(bin.x + opposite.x, bin.y - opposite.y, bin.y + opposite.y, opposite.x - bin.x);
}

INLINE void store_bins(const SchedTask *s, const Line *line, const float2 *points,
                       __global float4 *spectrum) {
    const float2 *opposites = points + SLOTS / 2;
#pragma unroll
    for (uint k = 0; k < SLOTS / 2; k++) {
        uint u = point_in_slot(line, k);
        float2 bin = points[k], opposite = opposites[k];
        spectrum[bin_pair_index(s, u, line->number)] = separate_rows(bin, u == 0 ? bin : opposite);
    }
    if (line->item == 0) /* bin W / 2 is its own opposite, like bin 0 */
        spectrum[bin_pair_index(s, line_length(line) / 2, line->number)] =
            separate_rows(opposites[0], opposites[0]);
}

INLINE int WITH_SLOTS(forward_rows)(SchedTask *s, void *rbuf, void *wbuf) {
    Line line = line_of(s);
    __global uint *peak = ce_get_output(s, wbuf, 1);
    if (line.number == 0 && line.item == 0)
        *peak = 0; /* for inverse_rows, at no launch of its own */

    __global const void *pixels = ce_get_input(s, rbuf, 1);
    float2 points[SLOTS];
    if (parameter(s, PARAM_HAS_FLOATS))
        load_rows(s, &line, true, true, pixels, points);
    else if (parameter(s, PARAM_WIDTH) < line_length(&line))
        load_rows(s, &line, false, true, pixels, points);
    else /* two addresses and constant offsets */
        load_rows(s, &line, false, false, pixels, points);
    transform(&line, ce_get_input(s, rbuf, 0), points);
    reverse_upper_half(&line, points);
    store_bins(s, &line, points, ce_get_output(s, wbuf, 0));
    return 0;
}
