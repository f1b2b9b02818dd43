#!/usr/bin/env bash
# <ceria/spawn.h> works in C++, and the compiler sees an output that is constant.
# shellcheck source=test/guest/common.sh
source "$(dirname "$0")/common.sh"

COMPILER=${CXX:-c++} link_program -std=c++11 -Wall -Wextra -Werror "$here/statements.cpp" -o statements
CERIA_BACKEND=ppe ./statements || fail 'the sum is wrong'

# Usage: accepts TYPE
accepts() {
    echo "ce_argument output($1 *x) { return CE_OUT(x, 1); }" |
        compile -std=c11 -Wpedantic -Werror -include ceria/spawn.h -fsyntax-only -x c - 2>errors
}
accepts float || fail "$(<errors)"
! accepts 'const float' || fail 'a pointer to const served as an output'
