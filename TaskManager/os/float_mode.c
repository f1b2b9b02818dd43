#include "os/float_mode.h"

#include <float.h>

void float_mode_get(struct float_mode *mode) {
    int traps = fegetexcept();
    float step = traps & FE_INEXACT ? 0 : 0.75F * FLT_EPSILON, tiny = traps ? 0 : FLT_TRUE_MIN;
    *mode = (struct float_mode){.terms = {{1, -1, tiny}, {step, -step}}, .control = float_control()};
    fegetmode(&mode->saved); /* the compiler cannot add the terms itself across this call */
    mode->sum = float_mode_sum(mode);
}
