// <ceria/spawn.h> in C++, which builds its list of arguments another way than C does.
#include <ceria/spawn.h>
#include <ceria/task.h>
#include <vector>

static int add_scaled(SchedTask *s, void *rbuf, void *wbuf) {
    const float *element = static_cast<const float *>(ce_get_input(s, rbuf, 0));
    *static_cast<double *>(ce_get_output(s, wbuf, 0)) += *element * ce_get_param_double(s, 0);
    return 0;
}
CE_DEFINE_CPU_TASK(add_scaled);

int main() {
    TaskManager *tm = nullptr;
    if (ce_open(&tm, nullptr) != CE_OK)
        return 1;
    const std::vector<float> elements(1000, 3);
    std::vector<double> sum(1);
    CE_ITERATE(tm, add_scaled, elements.size(), ce_each(CE_IN(elements.data(), elements.size())),
               CE_REDUCE(CE_SUM, sum.data(), 1), CE_PARAM(0.5));
    return ce_close(tm) != CE_OK || sum[0] != 1500;
}
