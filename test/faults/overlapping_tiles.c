#include "conformance/support.h"
#include "scenes.h"

enum { SIDE = 48, PITCH = SIDE * WORD };

static int add_to_tile(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    char *first = ce_get_output(s, wbuf, 0);
    ce_shape shape = ce_get_output_shape(s, 0);
    for (int64_t row = 0; row < shape.rows; row++)
        for (size_t i = 0; i < (size_t)shape.bytes / WORD; i++)
            ((uint32_t *)(first + row * shape.pitch))[i]++;
    return 0;
}
CE_DEFINE_CPU_TASK(add_to_tile);

static void spawn_addition(TaskManager *tm, HTask gate, uint32_t *first, size_t columns, size_t rows) {
    HTask t = ce_create_task(tm, CE_TASK(add_to_tile));
    ce_set_output_tile(t, 0, first, columns * WORD, rows, PITCH);
    ce_spawn(after(t, gate));
}

/* Columns, then two readers of them all, then rows, which cross more columns than stay uncut. */
ce_status overlapping_tiles(TaskManager *tm, uint32_t salt) {
    enum { COLUMNS = 36, ROWS = 4, COUNT = ROWS * SIDE };
    static uint32_t matrix[COUNT], copies[2][COUNT], word;
    write_ramp(matrix, COUNT, salt, 1);
    HTask gate = fill_task(tm, &word, 1, 0);
    for (size_t column = 0; column < COLUMNS; column++)
        spawn_addition(tm, gate, matrix + column, column + 1 < COLUMNS ? 1 : SIDE - column, ROWS);
    for (int i = 0; i < 2; i++)
        ce_spawn(on_gpu(copy_task(tm, matrix, copies[i], COUNT)));
    for (size_t row = 0; row < ROWS; row++)
        spawn_addition(tm, gate, matrix + row * SIDE, SIDE, 1);
    ce_spawn(gate);
    ce_status status = ce_wait_all(tm);
    if (status == CE_OK) {
        EXPECT_RAMP(copies[0], COUNT, salt + 1, 1);
        EXPECT_RAMP(copies[1], COUNT, salt + 1, 1);
        EXPECT_RAMP(matrix, COUNT, salt + 2, 1);
    }
    return status;
}
