#include "unit.h"

#include <stdlib.h>

int64_t below(int64_t limit) {
    return lrand48() % limit;
}

struct range any_range(int64_t space, int64_t longest) {
    int64_t bytes = 1 + below(longest), start = below(space - bytes + 1);
    return (struct range){(uintptr_t)start, (uintptr_t)(start + bytes)};
}

bool expect_range(Site site, struct range actual, struct range expected) {
    if (range_is_empty(expected))
        return expect_true(site, range_is_empty(actual));
    return expect_equal(site, (int64_t)actual.start, (int64_t)expected.start) &&
           expect_equal(site, (int64_t)actual.end, (int64_t)expected.end);
}

/* ---- In place of the library, for the harness. It opens a manager whenever it has none: before each test
 * ---- */

const char *const *ce_backends(void) {
    static const char *const names[] = {"unit", NULL};
    return names;
}

ce_status ce_open(TaskManager **tm, const ce_options *options) {
    srand48((long)first_seed);
    *tm = NULL;
    return CE_OK;
}

ce_status ce_wait_all(TaskManager *tm) {
    return CE_OK;
}

ce_status ce_close(TaskManager *tm) {
    return CE_OK;
}
