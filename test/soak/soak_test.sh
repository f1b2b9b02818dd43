#!/usr/bin/env bash
# A short soak of each backend, and the reports of a fault and of a hang.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

declare -r soak=$build/test/soak
for backend in "${backends[@]}"; do
    "$soak" --seed 3 --seconds 0.5 --backend "$backend"
done
"$soak" --seed 8 --tasks 1e6

cc -shared -fPIC -I"$top/include" -o "$scratch/odd.so" "$top/test/policy/odd.c"

# Leaves the output in $output. Usage: fails_with WORDS COMMAND...
fails_with() {
    ! output=$("${@:2}") || fail "'${*:2}' passed"
    [[ $output == *"$1"*'FAILED with seed 4.'* ]] || fail "'${*:2}' said: $output"
}

export ODDITY=loses-one
fails_with 'lost it' "$soak" --seed 4 --backend ppe --policy "$scratch/odd.so"
fails_with 'lost it' bash -c "${output##*$'\n'}"
ODDITY=hangs fails_with HUNG "$soak" --seed 4 --backend ppe --policy "$scratch/odd.so" --timeout 1
