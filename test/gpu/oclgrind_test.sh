#!/usr/bin/env bash
# The kernels make no stray access and have no data race, on Oclgrind's simulated device. It interprets every
# instruction, so this runs the tests with small launches, and the FFT filter on small pictures.
# shellcheck source=test/gpu/common.sh
source "$(dirname "$0")/common.sh"

command -v oclgrind >/dev/null || skip 'oclgrind is not installed'
skip_if_sanitized
build_tests "$1"
"${CC:-cc}" -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -shared -fPIC -pthread -o "$scratch/lock.so" \
    "$top/test/gpu/one_at_a_time.c" -ldl

# Oclgrind preloads itself, and the lock must come before it. A finding leaves the exit status alone.
simulate() {
    # shellcheck disable=SC2016
    oclgrind --data-races --check-api --max-errors 5 \
        bash -c 'LD_PRELOAD=$0:$LD_PRELOAD exec "$@"' "$scratch/lock.so" "$@" &>"$scratch/log" ||
        fail "$(<"$scratch/log")"
    if grep -Eq '^Oclgrind -|OCLGRIND|^\s+(Kernel|Function):' "$scratch/log"; then fail "$(<"$scratch/log")"; fi
}

# A process for each, since the search for races slows with every buffer that the device has kept.
for tests in groups.c halos.c lists.c outputs.c subset.c transfers.c queued_failures.c gpus_prefer \
    reduction_over reductions_take sliced_reduction_gives every_item_of_a_grouped tallies_of_both; do
    simulate "$build/test/runtime" --backend gpu $tests
    echo "$tests $(grep ' passed, ' "$scratch/log")"
done

# Usage: filter STAGES WIDTH HEIGHT
filter() {
    pgmnoise -randomseed 1 "$2" "$3" >"$scratch/input.pgm"
    CERIA_STATS=1 simulate "$build/bin/fft" "$scratch/input.pgm" "$scratch/output.pgm" --backend gpu --stages "$1"
    grep -q Oclgrind "$scratch/log" || fail "the filter ran on another device: $(<"$scratch/log")"
}

filter plain 20 9
filter tuned 1 1
filter tuned 100 37
filter tuned 600 3
filter tuned 3 300

# Two tiles, whose groups have many items only on a device.
simulate "$build/bin/sort" --backend gpu --count 4000

simulate "$build/bin/cholesky" --backend gpu --size 21 --tile 9
simulate "$build/bin/neuron" --backend gpu --cells 20 --steps 6
simulate "$build/bin/cg" --backend gpu --side 2
