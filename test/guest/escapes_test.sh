#!/usr/bin/env bash
# An exception fails its task. A longjmp, or a thread's exit, ends the process and says why.
# shellcheck source=test/guest/common.sh
source "$(dirname "$0")/common.sh"

COMPILER=${CXX:-c++} link_program -O1 "$here/escapes.cpp" -o escapes

# Usage: expect_escape WAY STATUS PATTERN
expect_escape() {
    local -i status=0
    local output
    output=$( (timeout 60 ./escapes "$1" || exit) 2>&1) || status=$?
    # shellcheck disable=SC2053
    [[ $status == "$2" && $output == *$3* ]] || fail "$1 on $CERIA_BACKEND ended with status $status and: $output"
}

COMPILER=${CXX:-c++} link_program -O1 -Wall -Werror "$here/forks.cpp" -o forks

for CERIA_BACKEND in "${cpu_backends[@]}"; do
    export CERIA_BACKEND
    timeout 60 ./forks || fail "an exception in a fork on $CERIA_BACKEND"
    clean='1 destroyed, 0 uncaught, closed with 0'
    expect_escape throw 0 "'leave' failed: its body threw an exception; $clean"
    expect_escape throw-in-post 0 "its post threw an exception; $clean"
    expect_escape missing 0 "asked for input 0*$clean"
    for way in jump jump-in-post jump-to-parent exit; do
        expect_escape $way 134 'ceria: a longjmp'
    done
done
