#!/usr/bin/env bash
# The queens example against the known counts, on every backend; and its trace.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

declare -r program=queens
declare -ra counts=([1]=1 0 0 2 10 4 40 92 352 724)
cd "$scratch"

# Usage: expect_solution SIDE ARGUMENT...
expect_solution() {
    timeout 60 "$build/bin/queens" --first --size "$@" >board 2>error || fail "--first --size $*: $(<error)"
    awk -v side="$1" '
        { for (i = 1; i <= NF; i++) if ($i == "Q") { queens++; clashes += rows[NR]++ + columns[i]++ + ups[i + NR]++ + downs[i - NR]++ } }
        END { exit queens != side || NR != side || clashes }' board || fail "--first --size $* gave: $(<board)"
}

for side in "${!counts[@]}"; do
    expect_run 0 "$side queens: ${counts[side]} solutions" --size "$side" --backend "${backends[0]}" --workers 3
done
expect_run 0 '3 queens: 0 solutions' --size 3 --first --backend ppe

# Counting all of these would take years.
for backend in "${backends[@]}"; do
    expect_run 0 '9 queens: 352 solutions' --size 9 --backend "$backend"
    expect_solution 23 --backend "$backend"
done
expect_run 2 "not '33'" --size 33
expect_run 2 'needs workers' --limit 1 --backend ppe
if "$build/bin/queens" --size 4 --backend ppe >/dev/full 2>error; then fail 'a full disk went unnoticed'; fi

has_backend spe || exit 0
expect_run 1 'gave up after 0.01 seconds' --size 30 --limit 0.01 --backend spe
for policy in fifo random; do
    CERIA_POLICY=$policy expect_solution 23 --backend spe --workers 3
done

CERIA_TRACE=run.json expect_run 0 '2680 solutions' --size 11 --backend spe --workers 2
[[ $("$build/bin/ceria" report run.json) == *count_from* ]] || fail 'the report has no forks'
"$build/bin/ceria" replay run.json --workers 1,8 >prediction 2>error || fail "the replay failed: $(<error)"
