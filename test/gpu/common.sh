# shellcheck shell=bash
# The start of each test that runs the gpu and any backends on an unusual OpenCL driver.
# shellcheck source=test/build/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../build/common.sh"

skip() {
    echo "skipped: $*"
    exit 0
}

has_backend gpu || skip 'this build has no gpu backend'
gpu_targets=(--backend gpu)
if has_backend any; then gpu_targets+=(--backend any); fi
unset CERIA_BACKEND CERIA_DEVICE

# Usage: build_tests BUILD_FOLDER. It is needed only outside `make test`.
build_tests() {
    [[ -x $build/test/runtime && -x $build/test/fft ]] || make_in "$top" BUILD="$1" test-programs
}

# A sanitizer's run-time library must be the first to redefine functions.
skip_if_sanitized() {
    if [[ $(nm --undefined-only "$build/lib/libceria.a") =~ U\ __[a-z]+san_ ]]; then
        skip 'the library is built with a sanitizer'
    fi
}
