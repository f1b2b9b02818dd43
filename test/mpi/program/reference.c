/* Refers to plugin.c's task, so that the loader may copy its definition into the program. */
#include <ceria/ceria.h>

CE_EXTERN_TASK(plugged);

const ce_definition *plugged_task(void);

const ce_definition *plugged_task(void) {
    return CE_TASK(plugged);
}
