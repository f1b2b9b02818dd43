/* The careless copy as a task that has a store on every backend. */
#include "careless.h"

#include <ceria/cell.h>

static int careless_with_engine(SchedTask *s, void *rbuf, void *wbuf) {
    return copy_carelessly(s, rbuf, wbuf);
}
CE_DEFINE_CPU_TASK(careless_with_engine);
