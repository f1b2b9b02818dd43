#!/usr/bin/env bash
# ceria compare: runs that fail, mistakes on its command line, and interruptions.
# shellcheck source=test/command/common.sh disable=SC2016
source "$(dirname "$0")/common.sh"

declare -ra small=(compare --backends 'spe,cell' --workers 1 --repeat 2)

# Usage: fails_on_spe PATTERN CODE OPTION... The others go on.
fails_on_spe() {
    expect_status 1 "$ceria" "${small[@]}" --json t.json "${@:3}" -- "$actor" "echo same; [[ \$backend != spe ]] || { $2; }"
    expect_line out '^spe .*1 FAILED$'
    expect_line out "^spe, 1 worker.*: FAILED: $1"
    expect_json t.json '[.settings[] | [.result, .work_ns]] == [["reference", 12e6], ["failed", null], ["agrees", 12e6]]'
}

# Usage: expect_gone PID_FILE. Whoever inherits the process may leave it a zombie.
expect_gone() {
    for _ in {1..500}; do
        grep -qs '^State:.[^Z]' "/proc/$(<"$1")/status" || return 0
        sleep 0.01
    done
    fail 'a child of the program lives on'
}

fails_on_spe 'exit status 3: no such luck$' 'printf "no such\n  luck\n" >&2; exit 3'
fails_on_spe 'signal 9 \(Killed\)$' 'kill -KILL $$'
fails_on_spe 'it left no statistics' 'exit 0'
fails_on_spe 'its statistics are cut short' 'echo "{\"version\":" >>"$CERIA_SUMMARY"; exit 0'
fails_on_spe 'it chose the backend gpu itself' backend=gpu
fails_on_spe 'it chose 7 workers itself' spes=7
fails_on_spe 'it chose the policy steal itself' policy=steal --policies fifo
fails_on_spe 'it was stopped after 1 s$' '(trap "" TERM; exec sleep 100) & echo $! >child; wait' --timeout 1
expect_gone child

expect_status 1 "$ceria" "${small[@]}" -- "$actor" '[[ $backend != ppe ]] || exit 1; echo same'
expect_line out '^spe .* unchecked$'
expect_line out 'since ppe gave none'
expect_status 1 "$ceria" "${small[@]}" -- ./absent
expect_line out 'cannot run ./absent: No such file'
expect_status 1 "$ceria" compare --backends abacus --workers 1 --repeat 1 -- "$build/bin/twice"
expect_line out "^abacus.*unknown backend 'abacus'"

# An interruption ends the program's children, shows what there is, and keeps the old files.
echo old >t.csv
rm child
expect_status 143 "$ceria" "${small[@]}" --warm-up 0 --csv t.csv -- \
    "$actor" 'echo same; [[ $backend != cell ]] || { sleep 100 & echo $! >child; kill $PPID; wait; }'
expect_line out '^spe .* agrees$'
expect_gone child
[[ $(<t.csv) == old ]] || fail 'an interrupted comparison replaced a file'

# A file that cannot be written is found before any run, or else sets the status.
expect_status 1 "$ceria" "${small[@]}" --html absent/t.html -- "$actor" 'touch ran'
expect_line err 'absent/t.html: cannot write'
[[ ! -e ran ]] || fail 'it ran without a place for the page'
expect_status 1 "$ceria" "${small[@]}" --csv /dev/full -- "$actor" 'echo same'
expect_line err 'No space left'

# Usage: refuses PATTERN ARGUMENT...
refuses() {
    expect_status 2 "$ceria" "${@:2}"
    expect_line err "$1"
}

refuses 'expected a command'
refuses "unknown command 'compute'" compute
refuses 'expected -- PROGRAM' compare true --repeat 3
refuses 'expected -- PROGRAM' compare --
for list in 0 1,x 2.5 1025 '1 2'; do
    refuses '--workers takes whole numbers' compare --backends spe --workers "$list" -- true
done
refuses '--backends is empty' compare --backends , -- true
refuses 'regular expression' compare --ignore '(' -- true
refuses "not '-1'" compare --tolerance -1 -- true
refuses "two options name the file 'a'" compare --csv a --json a -- true
refuses 'more than 4096 settings' compare --workers "$(seq -s , 100)" --ranks "$(seq -s , 100)" -- true
