#!/usr/bin/env bash
# Two devices at once, which PoCL can present.
# shellcheck source=test/gpu/common.sh
source "$(dirname "$0")/common.sh"

build_tests "$1"
[[ -e /etc/OpenCL/vendors/pocl.icd ]] || skip 'PoCL is not installed'
cp /etc/OpenCL/vendors/pocl.icd "$scratch"
unset OCL_ICD_FILENAMES
export OCL_ICD_VENDORS=$scratch

# From version 4 on, PoCL calls its threaded driver cpu. It passes over a name that it does not know.
export POCL_DEVICES='pthread pthread'
CERIA_DEVICE=0,1 "$build/bin/twice" --backend gpu &>/dev/null || POCL_DEVICES='cpu cpu'

CERIA_DEVICE=0,1 "$build/test/runtime" --backend gpu device_to_device on_another | tee "$scratch/log"
grep -q '2 passed, 0 failed, 0 skipped' "$scratch/log" || fail 'the second device was not used'
CERIA_DEVICE=all "$build/test/runtime" "${gpu_targets[@]}" --verbose \
    random_graphs.c placement.c queued_failures.c device_to_device >"$scratch/log" || fail "$(<"$scratch/log")"
grep -q '^ok .*device_to_device' "$scratch/log" || fail "'all' gave one device"
grep ' passed, ' "$scratch/log"
