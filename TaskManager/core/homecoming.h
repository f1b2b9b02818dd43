/* The end of the runtime's hold on bytes. */
#ifndef CORE_HOMECOMING_H
#define CORE_HOMECOMING_H

#include "core/directory.h"

/* Like directory_send_home for CE_READ_WRITE, for bytes that the host may change or free whatever the result.
 * So even after a failure, no device's copy is used again. */
ce_status homecoming_start(struct directory *directory, struct range range);

#endif
