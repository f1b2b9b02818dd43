# shellcheck shell=bash
# The start of each test that runs programs on a system that refuses something.
# shellcheck source=test/build/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../build/common.sh"

unset CERIA_BACKEND CERIA_WORKERS CERIA_DEVICE
refuse=$scratch/refuse
"${CC:-cc}" -o "$refuse" "$top/test/system/refuse.c"
