# shellcheck shell=bash disable=SC2034
# The start of each test that builds task files of its own, in the scratch folder.
# shellcheck source=test/gpu/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../gpu/common.sh"

skip_if_sanitized
cd "$scratch" || exit
include=-I$top/include
libraries=("-L$build/lib" "-Wl,-rpath,$build/lib" -lceria -lm)
