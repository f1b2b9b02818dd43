#!/usr/bin/env bash
# Another architecture's fft gives this one's picture. The filter's own tests take minutes under emulation.
# Usage: cross_check.sh BUILD_FOLDER COMMAND...
# shellcheck source=test/build/common.sh disable=SC2016
source "$(dirname "$0")/../build/common.sh"

cd "$scratch"
pgmnoise -randomseed 1 200 120 >in.pgm
for stages in plain tuned; do
    NATIVE=$build/bin/fft "$build/bin/ceria" compare --backends spe,cell --workers 2 --repeat 1 --warm-up 0 \
        --result out.pgm --as u8 --tolerance 1 -- \
        sh -c '[ "$CERIA_BACKEND" != ppe ] || exec "$NATIVE" --stages plain in.pgm out.pgm; exec "$@"' sh \
        "${@:2}" --stages $stages in.pgm out.pgm </dev/null
done
