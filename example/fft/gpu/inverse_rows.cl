/* Transforms the rows back, two as one complex line, and keeps the picture's magnitudes and their peak. */

/* Bins u and -u of the line, from bin u of both rows; their parts are swapped for the inverse transform. */
INLINE float2 joined_bin(float4 rows) {
    return (float2)(rows.y + rows.z, rows.x - rows.w);
}

INLINE float2 joined_opposite(float4 rows) {
    return (float2)(rows.z - rows.y, rows.x + rows.w);
}

INLINE void load_bins(const SchedTask *s, const Line *line, __global const float4 *spectrum, float2 *points) {
    float2 *opposites = points + SLOTS / 2;
#pragma unroll
    for (uint k = 0; k < SLOTS / 2; k++) {
        float4 rows = spectrum[bin_pair_index(s, point_in_slot(line, k), line->number)];
        points[k] = joined_bin(rows);
        opposites[k] = joined_opposite(rows);
    }
    if (line->item == 0)
        opposites[0] = joined_bin(spectrum[bin_pair_index(s, line_length(line) / 2, line->number)]);
}

/* Returns the largest that this item stored. The upper row is in the swapped points' imaginary parts. */
INLINE float store_magnitudes(const SchedTask *s, const Line *line, const float2 *points, bool is_upper,
                              __global float *magnitudes) {
    uint y = 2 * line->number + !is_upper;
    uint width = y < parameter(s, PARAM_HEIGHT) ? parameter(s, PARAM_WIDTH) : 0;
    __global float *row = magnitudes + y * width;
    float scale = 0.5f / (float)line_length(line), largest = 0;
#pragma unroll
    for (uint k = 0; k < SLOTS; k++) {
        uint x = point_in_slot(line, k);
        float magnitude = fabs(is_upper ? points[k].y : points[k].x) * scale;
        if (x < width) {
            row[x] = magnitude;
            largest = fmax(largest, magnitude);
        }
    }
    return largest;
}

/* Floats that are not negative are ordered like their bits. Only one item of a group goes to the buffer. */
INLINE void raise_peak(const SchedTask *s, float magnitude, __global uint *peak) {
    __local uint *group_peak = ce_get_local(s);
    bool is_first = s->item_x == 0 && s->item_y == 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_first)
        *group_peak = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(group_peak, as_uint(magnitude));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_first)
        atomic_max(peak, *group_peak);
}

INLINE int WITH_SLOTS(inverse_rows)(SchedTask *s, void *rbuf, void *wbuf) {
    __global float *magnitudes = ce_get_output(s, wbuf, 0);
    Line line = line_of(s);
    float2 points[SLOTS];
    load_bins(s, &line, ce_get_input(s, rbuf, 1), points);
    reverse_upper_half(&line, points);
    transform(&line, ce_get_input(s, rbuf, 0), points);
    float upper = store_magnitudes(s, &line, points, true, magnitudes);
    float lower = store_magnitudes(s, &line, points, false, magnitudes);
    raise_peak(s, fmax(upper, lower), ce_get_output(s, wbuf, 1));
    return 0;
}
