#include "policy/policy.h"

#include <stddef.h>

const struct policy *const policies[] = {&steal_policy, NULL};
