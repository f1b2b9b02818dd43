/* What the unit tests share. They use the conformance suite's harness, but have no manager. */
#ifndef TEST_UNIT_UNIT_H
#define TEST_UNIT_UNIT_H

#include "containers/range_map.h"
#include "expect.h"
#include "harness.h"

/* A number below `limit`. Each test has the same series, which depends on --seed. */
int64_t below(int64_t limit);

/* Some of the first `space` addresses: from 1 to `longest` of them. */
struct range any_range(int64_t space, int64_t longest);

#define EXPECT_RANGE(actual, expected) expect_range(SITE(#actual), actual, expected)
/* All empty ranges are alike. */
bool expect_range(Site site, struct range actual, struct range expected);

#endif
