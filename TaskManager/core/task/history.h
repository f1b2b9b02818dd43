/* Which tasks have failed, by their handles, for after their records have been reused. */
#ifndef CORE_TASK_HISTORY_H
#define CORE_TASK_HISTORY_H

#include "containers/range_map.h"

#include <ceria/ceria.h>

/* Zeroed, it is empty. */
struct history {
    struct range_map slots;
    size_t words;
};

enum verdict {
    SUCCEEDED,
    FAILED,
    FORGOTTEN, /* it is so old that it might have failed */
};

/* A slot's tasks must come in order. False if memory runs out. */
bool history_add_failure(struct history *history, HTask t);

enum verdict history_of(struct history *history, HTask t);

void history_close(struct history *history);

#endif
