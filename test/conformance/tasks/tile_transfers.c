/* Tasks on tiles and boxes of words. */
#include <ceria/task.h>

static inline uint32_t word_at(CE_GLOBAL const uint32_t *first, ce_shape shape, int64_t x, int64_t y,
                               int64_t z) {
    bool exists = x >= -shape.before / 4 && x < (shape.bytes + shape.after) / 4 && y >= -shape.above &&
                  y < shape.rows + shape.below && z >= -shape.front && z < shape.planes + shape.back;
    return exists ? first[z * (shape.plane_pitch / 4) + y * (shape.pitch / 4) + x] : 0;
}

/* Each word of the output is tripled, and gains the words at its place in both inputs, where they have one.
 */
static int update_tile(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    ce_shape shape = ce_get_output_shape(s, 0);
    for (int64_t y = 0; y < shape.rows; y++) {
        for (int64_t x = 0; x < shape.bytes / 4; x++) {
            uint32_t word = 3 * out[y * (shape.pitch / 4) + x];
            for (int i = 0; i < 2; i++)
                word += word_at(ce_get_input(s, rbuf, i), ce_get_input_shape(s, i), x, y, 0);
            out[y * (shape.pitch / 4) + x] = word;
        }
    }
    return 0;
}
CE_DEFINE_TASK(update_tile);

/* Each word is the sum of its input and of six neighbours, each with a weight of its own. */
static int seven_points(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    ce_shape from = ce_get_input_shape(s, 0), to = ce_get_output_shape(s, 0);
    for (int64_t z = 0; z < to.planes; z++)
        for (int64_t y = 0; y < to.rows; y++)
            for (int64_t x = 0; x < to.bytes / 4; x++)
                out[z * (to.plane_pitch / 4) + y * (to.pitch / 4) + x] =
                    word_at(in, from, x, y, z) + 2 * word_at(in, from, x - 1, y, z) +
                    3 * word_at(in, from, x + 1, y, z) + 5 * word_at(in, from, x, y - 1, z) +
                    7 * word_at(in, from, x, y + 1, z) + 11 * word_at(in, from, x, y, z - 1) +
                    13 * word_at(in, from, x, y, z + 1);
    return 0;
}
CE_DEFINE_TASK(seven_points);

/* Adds 1 to each byte of a tile whose elements have as many bytes as parameter 0 says. */
static int brighten(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint8_t *pixels = ce_get_output(s, wbuf, 0);
    ce_shape shape = ce_get_output_shape(s, 0);
    int64_t size = ce_get_param(s, 0);
    for (int64_t y = 0; y < shape.rows; y++)
        for (int64_t x = 0; x < shape.bytes; x++)
            pixels[y * (shape.pitch / size) * size + x]++;
    return 0;
}
CE_DEFINE_TASK(brighten);
