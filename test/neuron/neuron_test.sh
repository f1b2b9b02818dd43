#!/usr/bin/env bash
# example/neuron as a user runs it, on every backend. network.c checks the model itself.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

unset CERIA_WORKERS CERIA_STORE_KIB
program=neuron

# Usage: spikes_of ARGUMENT...
spikes_of() {
    "$build/bin/neuron" --cells 700 --steps 200 "$@" 2>/dev/null | awk '$1 != NR { exit 1 } { sum += $2 } END { print sum }'
}

expected=$(spikes_of --backend ppe)
((expected > 5000)) || fail "only $expected spikes"
for backend in "${backends[@]}"; do
    spikes=$(spikes_of --backend "$backend" --raster "$scratch/raster.png")
    ((spikes * 100 > expected * 95 && spikes * 100 < expected * 105)) || fail "$backend: $spikes spikes, not $expected"
    pngtopam "$scratch/raster.png" >"$scratch/raster.pgm"
    [[ $(pamfile "$scratch/raster.pgm") == *'200 by 700'* ]] || fail "$backend: the raster has the wrong size"
    (($(pnminvert "$scratch/raster.pgm" | pamsumm -sum -brief) == 255 * spikes)) || fail "$backend: the raster lacks spikes"
done

[[ $(spikes_of --backend ppe --seed 2) != "$expected" ]] || fail 'the seed changes nothing'
expect_run 0 "200 $(awk "BEGIN { print $expected / 200 }")" --backend ppe --cells 700 --steps 200 --every 1000
expect_run 1 'missing/raster.png: cannot write' --raster "$scratch/missing/raster.png"
expect_run 1 'No space left' --steps 10 --raster /dev/full
! "$build/bin/neuron" --steps 10 >/dev/full 2>/dev/null || fail 'lost output went unreported'
expect_run 0 '--cells*--raster*--backend*--workers' --help
expect_run 2 "not '3'" --cells 3
expect_run 2 'at most 100000 steps' --steps 100001 --raster "$scratch/raster.png"
