#!/usr/bin/env bash
# A CPU run never starts OpenCL. The only driver on offer here does nothing but leave a file when loaded.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/common.sh"

if ! has_backend gpu; then
    echo 'SKIPPED: this build has no gpu backend'
    exit
fi

declare -rx MARK=$scratch/loaded
"${CC:-cc}" -shared -fPIC -o "$scratch/driver.so" "$top/test/build/marking_driver.c"
echo "$scratch/driver.so" >"$scratch/driver.icd"
export OCL_ICD_VENDORS=$scratch
unset OCL_ICD_FILENAMES

for backend in ppe spe cell; do
    has_backend $backend || continue
    CERIA_STATS=1 "$build/bin/twice" --backend $backend &>"$scratch/log" || fail "$(<"$scratch/log")"
    [[ ! -e $MARK ]] || fail "$backend loaded an OpenCL driver"
done

if "$build/bin/twice" --backend gpu &>"$scratch/log"; then fail 'gpu ran without a device'; fi
[[ $(<"$scratch/log") == *'no OpenCL device; install'* ]] || fail "gpu does not say why: $(<"$scratch/log")"
[[ -e $MARK ]] || fail 'gpu did not load the driver, so this test shows nothing'
