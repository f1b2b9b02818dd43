#!/usr/bin/env bash
# The examples' shared options, through `twice`.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/common.sh"

declare -r twice=$build/bin/twice
unset CERIA_BACKEND

# Usage: expect_refusal TEXT ARGUMENT...
expect_refusal() {
    local -i status=0
    LC_ALL=C "$twice" "${@:2}" 2>"$scratch/error" || status=$?
    ((status == 2)) || fail "'${*:2}' ended with status $status"
    grep -qF -- "$1" "$scratch/error" || fail "'${*:2}' gave: $(<"$scratch/error")"
}

# Usage: runs_on BACKEND ARGUMENT...
runs_on() {
    [[ $(CERIA_STATS=1 "$twice" "${@:2}" 2>"$scratch/statistics") == '1000000 of 1000000 numbers doubled' ]] &&
        grep -q "backend $1," "$scratch/statistics"
}

runs_on "${backends[0]}" || fail "the default backend is not ${backends[0]}"
for backend in "${backends[@]}"; do
    runs_on "$backend" --backend "$backend" --workers 3 || fail "twice is wrong on $backend"
done
[[ $("$twice" --help) == *--backend*--workers* ]] || fail '--help lacks an option'

for number in 0 -1 2x 1.5 '' 99999999999999999999; do
    expect_refusal "not '$number'" --workers "$number"
done
expect_refusal "not 'abacus'" --backend abacus
expect_refusal --colour --colour
expect_refusal --workers --workers
expect_refusal "operand 'extra'" extra
