/* What a spawn checks, so that no backend meets a task that could give another result than the others. */
#ifndef CORE_TASK_VALIDATE_H
#define CORE_TASK_VALIDATE_H

#include "core/task/records.h"

/* Checks the lists and the options of a task that has been placed. Sets ce_error if it fails. */
ce_status validate_task(struct stock *stock, struct ce_task *task);

/* A quick check for a task without details. If it says no, validate_task decides. */
bool validate_plain_task(struct ce_task *task);

#endif
