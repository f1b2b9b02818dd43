/* What a trace says of a task's description, and of the manager's buffers. From that `ceria replay` places
 * the task again, and knows which bytes move. trace/json.h lists the terms. */
#ifndef CORE_TASK_TERMS_H
#define CORE_TASK_TERMS_H

#include "core/task/task.h"
#include "trace/trace.h"

/* Just before the task's spawn is recorded. */
void terms_record_task(struct lane *lane, struct ce_task *task);

/* It goes with the lane's next spawn or join. `lane` may be NULL. */
void terms_record_buffer(struct lane *lane, enum term term, struct range range);

#endif
