#!/usr/bin/env bash
# A driver that lacks fp64, and one whose calls fail: the tests of faults.c, over faulty_driver.c.
# shellcheck source=test/gpu/common.sh
source "$(dirname "$0")/common.sh"

skip_if_sanitized
cd "$top"
"${CC:-cc}" -std=c11 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -Iinclude -Itest -pthread -o "$scratch/faults" \
    test/*.c test/gpu/{faults,faulty_driver,doubles}.c test/conformance/{support.c,tasks/words.c} \
    -L"$build/lib" -Wl,-rpath,"$build/lib" -lceria -lcunit -ldl -lm
"$scratch/faults" "${gpu_targets[@]}" --timeout 60
