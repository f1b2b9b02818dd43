/* Which memories hold a valid copy of which bytes. Bytes that it does not list are valid on the host alone.
 * Any thread may call these; each sets ce_error if it fails. */
#ifndef CORE_DIRECTORY_H
#define CORE_DIRECTORY_H

#include "core/task.h"

/* NULL if memory runs out. */
struct directory *directory_open(const struct machine *machine);
void directory_close(struct directory *directory);

/* Makes the host's copy valid and, for CE_READ_WRITE, the only one. */
ce_status directory_bring_home(struct directory *directory, struct range range, ce_access access);

/* Declares that no copy is valid, so that nothing is moved until a task has written. */
ce_status directory_discard(struct directory *directory, struct range range);

/* Readies one list of a task that is about to run on a CPU. */
ce_status directory_prepare_host(struct directory *directory, struct ce_task *task, int list);

/* Readies a task for device number `device`, whose own thread calls this, and fills in each entry's
 * location. They hold until its next call. */
ce_status directory_prepare_device(struct directory *directory, int device, struct ce_task *task,
                                   struct device_entry *entries);

/* Fills in the transfers. */
void directory_read_stats(struct directory *directory, ce_stats *stats);

#endif
