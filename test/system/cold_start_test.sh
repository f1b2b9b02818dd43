#!/usr/bin/env bash
# A home that cannot be written, eight processes on an empty kernel cache, and threads that start OpenCL at once.
# shellcheck source=test/gpu/common.sh
source "$(dirname "$0")/../gpu/common.sh"

program=twice
unset XDG_CACHE_HOME POCL_CACHE_DIR

for backend in "${backends[@]}"; do
    case $backend in
    mpi) ;;
    gpu | any)
        # Nobody can write under a device, not even root.
        output=$(HOME=/dev/null/home "$build/bin/twice" --backend "$backend" 2>&1) ||
            [[ $output == *'the gpu backend cannot start'*'writable'* ]] || fail "$backend without a home: $output"
        ;;
    *) HOME=/dev/null/home expect_run 0 '' --backend "$backend" ;;
    esac
done

runs=()
for _ in {1..8}; do
    HOME=$scratch expect_run 0 '' --backend gpu &
    runs+=($!)
done
failures=0
for run in "${runs[@]}"; do wait "$run" || failures=$((failures + 1)); done
((failures == 0)) || fail "$failures of eight runs on a cold cache"

skip_if_sanitized
"${CC:-cc}" -I"$top/include" -pthread -o "$scratch/open_at_once" "$top/test/system/open_at_once.c" \
    -L"$build/lib" -Wl,-rpath,"$build/lib" -lceria
for _ in 1 2 3; do "$scratch/open_at_once" || fail 'threads cannot open managers at once'; done
