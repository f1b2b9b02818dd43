#!/usr/bin/env bash
# tools/layers on a small tree: in order, and then with one include that is not.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/common.sh"

# Usage: check [FILE INCLUDED]
check() {
    local -r tree=$(mktemp -d -p "$scratch")
    mkdir -p "$tree"/{os,core/task,one,two}
    echo '#include "os/clock.h"' >"$tree/os/lock.c"
    printf '#include "%s"\n' os/lock.h core/task/task.h >"$tree/core/task/task.c"
    echo '#include "core/task/task.h"' >"$tree/one/one.c"
    (($# == 0)) || echo "#include \"$2\"" >>"$tree/$1"
    "$top/tools/layers" "$tree" 2>&1
}

# Usage: expect_complaint PATTERN FILE INCLUDED
expect_complaint() {
    local output
    ! output=$(check "$2" "$3") || fail "$2 may include $3"
    # shellcheck disable=SC2053
    [[ $output == $1 ]] || fail "for $2 and $3 it says: $output"
}

check || fail 'a tree that is in order is refused'
expect_complaint '*os may not use core/task*' os/thread.c core/task/task.h
expect_complaint '*core/task may not use one*' core/task/access.c one/one.h
expect_complaint '*two may not use one*' two/two.c one/one.h
expect_complaint '*os/clock*' os/clock.h os/lock.h
