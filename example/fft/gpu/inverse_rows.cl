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

/* Of this item's points, in the picture. The upper row is in the swapped points' imaginary parts. */
INLINE float largest_magnitude(const SchedTask *s, const Line *line, const float2 *points) {
    float upper = 0, lower = 0;
#pragma unroll
    for (uint k = 0; k < SLOTS; k++)
        if (point_in_slot(line, k) < parameter(s, PARAM_WIDTH)) {
            upper = fmax(upper, fabs(points[k].y));
            lower = fmax(lower, fabs(points[k].x));
        }
    uint y = 2 * line->number, height = parameter(s, PARAM_HEIGHT);
    return fmax(y < height ? upper : 0, y + 1 < height ? lower : 0);
}

INLINE bool is_first_of_group(const Line *line) {
    return line->item == 0 && line->lane == 0;
}

/* Floats that are not negative are ordered like their bits. */
INLINE float largest_in_group(const Line *line, float magnitude) {
    __local uint *largest = (__local uint *)line->window;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_first_of_group(line))
        *largest = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(largest, as_uint(magnitude));
    barrier(CLK_LOCAL_MEM_FENCE);
    return as_float(*largest);
}

/* Adding 2^23 leaves the rounded product in a float's low bits, which is cheaper than a conversion. */
INLINE uint to_16_bits(float value, float gain) {
    return as_uint(fabs(value) * gain + 0x1p23f) & FULL_SCALE;
}

INLINE void store_magnitudes(const SchedTask *s, const Line *line, const float2 *points, float largest,
                             __global uint *magnitudes) {
    uint words = parameter(s, PARAM_ROW_RUNS) * RUN_PIXELS;
    __global uint *first = magnitudes + (line->number * words + line->item);
    float gain = FULL_SCALE / fmax(largest, FULL_SCALE * FLT_MIN);
#pragma unroll
    for (uint k = 0; k < SLOTS; k++)
        if (point_in_slot(line, k) < words)
            first[k * line->items] = to_16_bits(points[k].y, gain) | to_16_bits(points[k].x, gain) << 16;
}

INLINE int WITH_SLOTS(inverse_rows)(SchedTask *s, void *rbuf, void *wbuf) {
    __global float *scales = ce_get_output(s, wbuf, 1);
    __global uint *peak = ce_get_output(s, wbuf, 2);
    Line line = line_of(s);
    float2 points[SLOTS];
    load_bins(s, &line, ce_get_input(s, rbuf, 1), points);
    reverse_upper_half(&line, points);
    transform(&line, ce_get_input(s, rbuf, 0), points);

    float largest = largest_in_group(&line, largest_magnitude(s, &line, points));
    store_magnitudes(s, &line, points, largest, ce_get_output(s, wbuf, 0));
    float scale = largest * (0.5f / (float)line_length(&line));
    if (line.item == 0)
        scales[line.number] = scale;
    if (is_first_of_group(&line))
        atomic_max(peak, as_uint(scale));
    return 0;
}
