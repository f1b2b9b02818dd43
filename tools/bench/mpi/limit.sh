#!/usr/bin/env bash
# Simulates nodes of four workers, and finds the task size under which rank 0's rate of issue is the limit.
# Usage: limit.sh BUILD_FOLDER NANOSECONDS_TO_ISSUE_A_TASK
set -euo pipefail
shopt -s inherit_errexit

declare -r build=$1 issue_ns=${2:?give the time to issue a task, as bench_mpi prints it}
declare -ri workers_a_node=4 task_us=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints the efficiency, with the recorded tasks stretched to that size.
# Usage: simulate WORKERS MICROSECONDS
simulate() {
    "$build/bin/ceria" replay "$scratch/trace.json" --workers "$1" --spare-core --spawn "$issue_ns" --window 1000000 \
        --speed "$(awk "BEGIN { print $task_us / $2 }")" --csv "$scratch/replay.csv" >/dev/null
    awk -F , -v us="$2" -v workers="$1" -v tasks="$tasks" 'NR == 2 { print us * 1000 * tasks / workers / $3 }' "$scratch/replay.csv"
}

# The least size that reaches an efficiency, by bisection.
# Usage: size_for WORKERS EFFICIENCY
size_for() {
    local low=10 high=100000 middle
    for _ in {1..9}; do
        middle=$(awk "BEGIN { print sqrt($low * $high) }")
        if awk "BEGIN { exit !($(simulate "$1" "$middle") >= $2) }"; then high=$middle; else low=$middle; fi
    done
    printf '%.0f' "$high"
}

printf '%6s %8s %16s %16s\n' Nodes Workers 'us for 50%' 'us for 90%'
for nodes in 16 64 256 1024; do
    workers=$((nodes * workers_a_node))
    CERIA_BACKEND=ppe CERIA_TRACE=$scratch/recorded.json "$build/bench/mpi_ceria" --case graph --cores $workers \
        --seconds "$((4 * task_us))e-6" >/dev/null
    # Whatever interrupted a recorded task would be stretched with it, so they all get one length.
    jq -c ".traceEvents |= map(if .cat == \"task\" then .dur = $task_us else . end)" "$scratch/recorded.json" >"$scratch/trace.json"
    tasks=$(grep -c '"cat":"task"' "$scratch/recorded.json")
    printf '%6d %8d %16s %16s\n' $nodes $workers "$(size_for $workers 0.5)" "$(size_for $workers 0.9)"
done
