#!/usr/bin/env bash
# The calls that containers deny: every backend runs, and prints nothing about them.
# shellcheck source=test/system/common.sh
source "$(dirname "$0")/common.sh"

# Usage: runs_quietly CALLS COMMAND...
runs_quietly() {
    local call denials=()
    for call in $1; do denials+=("$refuse" "$call" deny); done
    "${denials[@]}" "${@:2}" >"$scratch/out" 2>"$scratch/err" || fail "without $1, ${*:2}: $(cat "$scratch"/{out,err})"
    [[ ! -s $scratch/err ]] || fail "without $1, ${*:2} printed: $(<"$scratch/err")"
}

all='get_mempolicy set_mempolicy mbind sched_setaffinity membarrier'
for backend in "${backends[@]}"; do
    [[ $backend != mpi ]] || continue
    runs_quietly "$all" "$build/bin/twice" --backend "$backend"
    if [[ $backend == gpu || $backend == any ]]; then continue; fi
    # libnuma warns of this one as it is loaded.
    "$refuse" sched_getaffinity deny "$build/bin/twice" --backend "$backend" &>"$scratch/out" || fail "$(<"$scratch/out")"
    for calls in "$all" membarrier_but_query; do
        runs_quietly "$calls" "$build/test/runtime" --backend "$backend" threads.c
    done
done

# This machine may have one node, and then only a described one asks for mbind.
if has_backend spe; then runs_quietly "$all" "$build/test/faults" --backend spe large_allocations; fi
