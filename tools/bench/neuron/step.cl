/* The hand-written kernel around the example's step_cell. A work-group is a block. */
kernel void step_blocks(global const uint *starts, global const uint *sources, global float *weights,
                        global Cell *cells, global uint *spikes, global const Output *before,
                        global Output *after, ulong links, uint step) {
    local uint sum;
    size_t i = get_global_id(0), x = get_local_id(0), block = get_group_id(0);
    if (x == 0)
        sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    Row row = row_of(starts + block * (BLOCK + 1), sources + block * links, weights + block * links, x);
    after[i] = step_cell(0, &cells[i], row, before);
    if (after[i] & 1)
        atomic_inc(&sum);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x == 0)
        atomic_add(&spikes[step], sum);
}
