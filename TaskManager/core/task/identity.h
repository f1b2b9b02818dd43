/* What stays of a task's definition once its plug-in is unloaded, and another may have its address. Any
 * thread may call these. */
#ifndef CORE_TASK_IDENTITY_H
#define CORE_TASK_IDENTITY_H

#include <ceria/task.h>

/* A number, never 0, that no other definition has had in this process. */
uint64_t identity_serial(const ce_definition *definition);

/* A copy of the name that lives as long as the process. Equal names are one pointer. */
const char *identity_name(const ce_definition *definition);

#endif
