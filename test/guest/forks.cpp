// Forks from C++. An exception in one fails its task, whichever thread runs it, and later forks still work.
#include <ceria/fork.h>
#include <ceria/task.h>

#include <cstring>
#include <initializer_list>
#include <stdexcept>

namespace {

struct Range {
    long first = 0, end = 0;
};

CE_FORKABLE(long, sum, Range, long);

long sum(Range range, long forbidden) {
    if (range.end - range.first == 1)
        return range.first == forbidden ? throw std::runtime_error("forbidden") : range.first;
    long middle = (range.first + range.end) / 2;
    auto lower = ce_fork(sum, Range{range.first, middle}, forbidden);
    long upper = sum({middle, range.end}, forbidden);
    return ce_join(sum, lower) + upper;
}

const long count = 100000;

} // namespace

static int add_up(SchedTask *s, void *, void *) {
    return sum({0, count}, ce_get_param(s, 0)) != count * (count - 1) / 2;
}
CE_DEFINE_HOST_TASK(add_up);

int main() {
    TaskManager *tm = nullptr;
    if (ce_open(&tm, nullptr) != CE_OK)
        return 2;
    bool is_right = true;
    for (long forbidden : {count - 1, -1L, count / 2, count / 3, 0L, -1L}) {
        HTask t = ce_create_task(tm, CE_TASK(add_up));
        ce_set_param(t, 0, forbidden);
        ce_spawn(t);
        ce_status status = ce_wait(t);
        is_right &= forbidden < 0 ? status == CE_OK
                                  : status == CE_ERR_TASK && std::strstr(ce_error(tm), "threw an exception");
    }
    return ce_close(tm) != CE_OK || !is_right;
}
