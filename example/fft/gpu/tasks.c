#include "tasks.h"

#include "layout.h"

CE_EMBED("gpu/stages.cl");
CE_EMBED("gpu/line.cl");
CE_EMBED("gpu/picture.cl");
CE_EMBED("gpu/transform.cl");
CE_EMBED("gpu/forward_rows.cl");
CE_EMBED("gpu/filter_columns.cl");
CE_EMBED("gpu/inverse_rows.cl");

CE_DEFINE_GPU_TASK(spin_factors, "gpu/spin_factors.cl");
CE_DEFINE_GPU_TASK(stretch_pixels, "gpu/stretch_pixels.cl");

#define DEFINE_LINE_TASKS(slots)                                                                             \
    CE_DEFINE_GPU_TASK(forward_rows_##slots, "gpu/slots" #slots ".cl");                                      \
    CE_DEFINE_GPU_TASK(filter_columns_##slots, "gpu/slots" #slots ".cl");                                    \
    CE_DEFINE_GPU_TASK(inverse_rows_##slots, "gpu/slots" #slots ".cl")

#define LINE_TASKS(slots, most_items)                                                                        \
    {                                                                                                        \
        slots, most_items, CE_TASK(forward_rows_##slots), CE_TASK(filter_columns_##slots),                   \
            CE_TASK(inverse_rows_##slots)                                                                    \
    }

DEFINE_LINE_TASKS(16);
DEFINE_LINE_TASKS(32);
DEFINE_LINE_TASKS(64);

const LineTasks line_tasks[LINE_TASK_KINDS] = {LINE_TASKS(16, 256), LINE_TASKS(32, 512), LINE_TASKS(64, 256)};
