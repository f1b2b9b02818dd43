#!/usr/bin/env bash
# OpenCL leaves the program's signals alone, and the program may end while a kernel is being compiled.
# shellcheck source=test/gpu/common.sh
source "$(dirname "$0")/common.sh"

skip_if_sanitized
"${CC:-cc}" -D_GNU_SOURCE -I"$top/include" -pthread -o "$scratch/process" "$top/test/gpu/process.c" \
    -L"$build/lib" -Wl,-rpath,"$build/lib" -lceria -lm

for how in signals late failing destructor thread open; do
    output=$(CERIA_BACKEND=gpu POCL_KERNEL_CACHE=0 CUDA_CACHE_DISABLE=1 "$scratch/process" $how 2>&1) ||
        fail "$how ended with status $?: $output"
    [[ $output == *closed* ]] || fail "$how: $output"
done
