#!/usr/bin/env bash
# ceria compare: the matrix, the order of its runs, its arithmetic and its files.
# The actor's code is quoted, for the actor to expand.
# shellcheck source=test/command/common.sh disable=SC2016
source "$(dirname "$0")/common.sh"

# The warm-up is slow, and then spe's times are 9, 3, 4, 100 and 2 ms.
expect_status 0 "$ceria" compare --backends spe,gpu --workers 4 --csv t.csv --json t.json -- "$actor" '
    echo same; echo $backend >>order; times=(500 9 3 4 100 2)
    case $backend in
    spe) work=$((times[$(grep -c spe order) - 1] * 1000000)) ;;
    gpu) work=7000000 build=5000000 ;;
    esac'
expect_line out '^ppe 1.00 ms 12.0 ms 0% 1.00 .* 1/0/0 1.50 KiB reference$'
expect_line out '^spe 4 1.00 ms 4.00 ms 2450% 3.00 75% .* 1/4/0 1.50 KiB agrees$'
expect_line out '^gpu 6.00 ms 2.00 ms 0% 6.00 [0-9.]+ m?s 1/0/0 '
expect_line err '^Round 5 of 5$'
paste -d ' ' - - - <order >rounds
[[ $(wc -l <rounds) == 6 && $(sort -u rounds | wc -l) -gt 2 ]] || fail "the order never changes: $(<rounds)"
for backend in ppe spe gpu; do
    [[ $(grep -c $backend rounds) == 6 ]] || fail "$backend misses a round: $(<rounds)"
done

expect_json t.json '.settings[1] | .backend == "spe" and .workers == 4 and .ranks == null and .speed_up == 3 and
    .efficiency == 0.75 and .least_work_ns == 2e6 and [.runs[].work_ns / 1e6] == [9, 3, 4, 100, 2]'
expect_json t.json --argjson cpus "$(getconf _NPROCESSORS_ONLN)" '.machine.online_cpus == $cpus'
expect_line t.csv '^backend,policy,ranks,workers,device,result,.*,speed_up,efficiency,.*,processor,'
expect_line t.csv '^"spe","steal",,4,"CPU","agrees",0,"",5,3,0.75,2000000,100000000,1000000,4000000,'

# Each pair of policy and workers runs once. A launcher starts the ranks, and nothing else.
printf '#!/bin/sh\n[ "$1 $2" = "--own -n" ] && export RANKS=$3 && shift 3 && exec "$@"\n' >launcher
chmod +x launcher
CERIA_POLICY=unwanted expect_status 0 "$ceria" compare --backends spe,spe --workers 2,1,2 --policies fifo,./my.so \
    --ranks 3 --launcher './launcher --own' --repeat 1 --json t.json -- "$actor" 'echo same'
expect_json t.json '[.settings[] | [.backend, .policy, .ranks, .workers, .speed_up]] == [["ppe", "steal", null, null, 1],
    ["spe", "fifo", null, 1, 1], ["spe", "fifo", null, 2, 2], ["spe", "./my.so", null, 1, 1], ["spe", "./my.so", null, 2, 2],
    ["mpi", "fifo", 3, 1, 3], ["mpi", "fifo", 3, 2, 6], ["mpi", "./my.so", 3, 1, 3], ["mpi", "./my.so", 3, 2, 6]]'
expect_line out '^mpi my.so 3 2 .* 6.00 100% '
expect_status 1 "$ceria" compare --backends mpi --ranks 3 --launcher './launcher --own' -- "$actor" 'RANKS=1'
expect_line out '^mpi, 3 ranks of 1 worker: FAILED: its job had 1 rank'

# Arguments reach the program and the files as they are, and a spreadsheet runs none.
declare -r odd=$'"a, b" <i>\'\\ $(x) é\n\t'
expect_status 0 "$ceria" compare --backends '=1+1' --workers 1 --repeat 1 --json t.json --csv t.csv -- \
    "$actor" 'printf %s "$2" >seen' "$odd" $'\xff' --repeat
[[ $(<seen) == "$odd" ]] || fail "the program got: $(<seen)"
expect_json t.json --arg odd "$odd" '.program[2:] == [$odd, "\ufffd", "--repeat"]'
expect_line t.csv "^\"'=1\\+1\","
expect_line t.csv "'\"\"a, b\"\" <i>"

# A real program, on every backend of the build.
expect_status 0 "$ceria" compare --workers 2 --repeat 1 --warm-up 0 --json t.json -- "$build/bin/twice"
[[ $(jq -r '.settings[].backend' t.json | sort) == "$(grep -vx mpi "$build/backends.txt" | sort)" ]] ||
    fail "the usual backends are not the build's: $(<out)"
expect_json t.json 'all(.settings[]; (.result | IN("reference", "agrees")) and .ppe_tasks + .spe_tasks + .gpu_tasks == 1 and
    .start_ns > 0 and .work_ns > 0 and .start_ns + .work_ns < .total_ns)'
expect_json t.json 'all(.settings[] | select(.backend == "gpu"); .gpu_tasks == 1 and .download_bytes == 4e6)'
expect_json t.json 'all(.settings[] | select(.backend == "cell"); .spe_tasks == 1 and .dma_put_bytes == 4e6)'
