#!/usr/bin/env bash
# Each example reports a trace that has no room, which only ce_close can find.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

cd "$scratch"
printf 'P5 2 2 255 abcd' >in.pgm
for line in twice dma 'fft in.pgm out.pgm' 'word_count in.pgm' 'sort --count 9' 'cg --side 2' 'cholesky --size 9' \
    'neuron --steps 1' 'queens --size 4'; do
    read -ra words <<<"$line"
    program=${words[0]} CERIA_TRACE=/dev/full expect_run 1 'cannot write the trace' "${words[@]:1}" --backend ppe
done
