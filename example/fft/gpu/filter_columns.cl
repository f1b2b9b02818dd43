/* Mirrors and transforms a column of the spectrum, zeroes its stop band, and transforms it back in place.
 * The lines that fill up the last group repeat its last column, and store nothing. */

INLINE void load_column(const SchedTask *s, const Line *line, __global const float2 *spectrum,
                        float2 *points) {
    uint u = min(line->number, parameter(s, PARAM_STOP_COLUMNS) - 1);
    uint height = parameter(s, PARAM_HEIGHT), padded_height = parameter(s, PARAM_PADDED_HEIGHT);
    if (height == line_length(line)) { /* one address and constant offsets */
        __global const float2 *first = spectrum + bin_index(s, u, line->item);
#pragma unroll
        for (uint k = 0; k < SLOTS; k++)
            points[k] = first[row_distance(k * line->items)];
        return;
    }
#pragma unroll
    for (uint k = 0; k < SLOTS; k++)
        points[k] = spectrum[bin_index(s, u, mirrored(point_in_slot(line, k), height, padded_height))];
}

/* Also normalises, and swaps the parts for the inverse transform. */
INLINE void zero_stop_band(const SchedTask *s, const Line *line, float2 *points) {
    uint length = line_length(line), across = line->number * parameter(s, PARAM_U_SCALE);
#pragma unroll
    for (uint k = 0; k < SLOTS; k++) {
        uint v = point_in_slot(line, k), down = min(v, length - v) * parameter(s, PARAM_V_SCALE);
        bool is_stopped = across * across + down * down < parameter(s, PARAM_RADIUS_SQUARED);
        points[k] = points[k].yx * (is_stopped ? 0 : 1 / (float)length);
    }
}

INLINE void store_column(const SchedTask *s, const Line *line, const float2 *points,
                         __global float2 *spectrum) {
    uint rows = line->number < parameter(s, PARAM_STOP_COLUMNS) ? parameter(s, PARAM_HEIGHT) : 0;
    __global float2 *first = spectrum + bin_index(s, line->number, line->item);
#pragma unroll
    for (uint k = 0; k < SLOTS; k++)
        if (point_in_slot(line, k) < rows)
            first[row_distance(k * line->items)] = points[k].yx;
}

INLINE int WITH_SLOTS(filter_columns)(SchedTask *s, void *rbuf, void *wbuf) {
    __global const float2 *factors = ce_get_input(s, rbuf, 0);
    __global float2 *spectrum = ce_get_output(s, wbuf, 0);
    Line line = line_of(s);
    float2 points[SLOTS];
    load_column(s, &line, spectrum, points);
    transform(&line, factors, points);
    zero_stop_band(s, &line, points);
    transform(&line, factors, points);
    barrier(CLK_GLOBAL_MEM_FENCE); /* other items have loaded what this one overwrites */
    store_column(s, &line, points, spectrum);
    return 0;
}
