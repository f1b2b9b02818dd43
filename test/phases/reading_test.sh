#!/usr/bin/env bash
# A CPU runs phases as loops for the examples and for bodies that keep nothing, and never for one that does.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

cd "$top"
cc -std=c11 -D_GNU_SOURCE -Iinclude -ITaskManager -o "$scratch/read" test/phases/read.c \
    TaskManager/phases/*.c TaskManager/text/*.c TaskManager/os/memory.c

# Usage: expect_loops FILE HEADER...
expect_loops() {
    local task verdict
    local -i count=0
    while read -r task; do
        verdict=$("$scratch/read" "$task" "$@")
        [[ $verdict == loops* ]] || fail "$task in $1: $verdict"
        count+=1
    done < <(awk '/^static int .*wbuf/ { sub(/\(.*/, ""); task = $3 } /CE_PHASE/ && task { print task; task = "" }' "$1")
    ((count > 0)) || fail "$1 has no body with phases"
}

shopt -s nullglob
while read -r file; do
    expect_loops "$file" "${file%/*}"/*.h
done < <(grep -rl --include='*.c' CE_PHASE example)
awk '/^```c$/ { getline; file = $2; next } /^```/ { file = "" } file == "tasks.c"' docs/tutorial.md >"$scratch/tasks.c"
expect_loops "$scratch/tasks.c"

declare -i wrong=0
while read -r expected statements; do
    printf '%s\n' 'static int body(SchedTask *s, void *rbuf, void *wbuf) {' \
        'CE_GLOBAL const int *in = ce_get_input(s, rbuf, 0); CE_GLOBAL int *out = ce_get_output(s, wbuf, 0);' \
        "$statements" '}' >"$scratch/body.c"
    [[ $expected != arrays ]] || echo 'typedef int Row[2]; typedef struct { Row row; } Rows;' >>"$scratch/body.c"
    verdict=$("$scratch/read" body test/phases/prelude.h "$scratch/body.c")
    case $expected in
    loops) [[ $verdict == 'loops 0 0' ]] ;;
    items | arrays) [[ $verdict == items*' 0' ]] ;;
    hazard) [[ $verdict == items* && $verdict != *' 0' ]] ;;
    *) [[ $verdict == *' 1 0' ]] ;;
    esac || {
        echo "'$verdict', not $expected: $statements" >&2
        wrong+=1
    }
done < <(grep '^[a-z]' test/phases/cases.txt)
((wrong == 0)) || fail "$wrong bodies were misread"
