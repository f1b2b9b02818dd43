/* The tuned GPU stages as tasks. */
#ifndef FFT_GPU_TASKS_H
#define FFT_GPU_TASKS_H

#include <ceria/ceria.h>

CE_EXTERN_TASK(spin_factors);
CE_EXTERN_TASK(stretch_pixels);

/* The transforming stages for items that hold `slots` points. */
typedef struct LineTasks {
    size_t slots;
    size_t most_items; /* for a line; past this, more slots were faster on an H100 */
    const ce_definition *forward_rows, *filter_columns, *inverse_rows;
} LineTasks;

enum { LINE_TASK_KINDS = 3 };

/* The fewest slots come first. */
extern const LineTasks line_tasks[LINE_TASK_KINDS];

#endif
