/* The passes around VkFFT's transforms, which work in place: a row is side / 2 + 1 float2s. A group has a
 * row. As on cuFFT, none normalises, and the mask only writes. */

#define EACH_RUN(x) for (uint x = get_local_id(0); x < SIDE / 4; x += get_local_size(0))

static __global float2 *row_of(__global float2 *matrix) {
    return matrix + get_group_id(0) * (SIDE / 2 + 1);
}

static float4 magnitudes(__global float2 *matrix, uint x) {
    return fabs((float4)(row_of(matrix)[2 * x], row_of(matrix)[2 * x + 1]));
}

__kernel void convert(__global float2 *matrix, __global uint *peak, __global const uchar4 *pixels) {
    EACH_RUN(x) {
        float4 run = convert_float4(pixels[get_group_id(0) * (SIDE / 4) + x]);
        row_of(matrix)[2 * x] = run.lo;
        row_of(matrix)[2 * x + 1] = run.hi;
    }
    if (get_global_id(0) == 0)
        *peak = 0;
}

__kernel void mask(__global float2 *matrix, __global uint *peak) {
    uint y = get_group_id(0), v = min(y, SIDE - y);
    for (uint u = get_local_id(0); u <= SIDE / 2 && u * u + v * v < RADIUS_SQUARED; u += get_local_size(0))
        row_of(matrix)[u] = 0;
}

__kernel void find_peak(__global float2 *matrix, __global uint *peak) {
    __local uint row_peak;
    if (get_local_id(0) == 0)
        row_peak = 0;
    float4 largest = 0;
    EACH_RUN(x) {
        largest = fmax(largest, magnitudes(matrix, x));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(&row_peak, as_uint(fmax(fmax(largest.x, largest.y), fmax(largest.z, largest.w))));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        atomic_max(peak, row_peak);
}

__kernel void stretch(__global float2 *matrix, __global const float *peak, __global uchar4 *result) {
    float gain = *peak < FLAT_LIMIT ? 0 : UCHAR_MAX / *peak;
    EACH_RUN(x) {
        result[get_group_id(0) * (SIDE / 4) + x] = convert_uchar4(magnitudes(matrix, x) * gain + 0.5f);
    }
}
