#!/usr/bin/env bash
# The library needs libnuma only for spe, OpenCL only for gpu, and MPI only for mpi.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/common.sh"

# Usage: check_link BACKEND LIBRARY
check_link() {
    local is_linked=no is_wanted=no
    if [[ $(readelf --dynamic "$build/lib/libceria.so") == *"[$2.so"* ]]; then is_linked=yes; fi
    if has_backend "$1"; then is_wanted=yes; fi
    [[ $is_linked == "$is_wanted" ]] || fail "has $1: $is_wanted; links $2: $is_linked"
}

check_link spe libnuma
check_link gpu libOpenCL
check_link mpi libmpi
