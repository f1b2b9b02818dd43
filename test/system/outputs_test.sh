#!/usr/bin/env bash
# An example's output meets a full disk, or the run is killed: the old file stays, and no other.
# shellcheck source=test/system/common.sh
source "$(dirname "$0")/common.sh"

export CERIA_BACKEND=ppe LC_ALL=C
ulimit -c 0
mkdir "$scratch/folder"
output=$scratch/folder/out.png
pgmnoise -randomseed=1 200 200 >"$scratch/in.pgm"

expect_alone() {
    [[ $(ls -A "$scratch/folder") == out.png ]] || fail "$1 left: $(ls -A "$scratch/folder")"
}

# Usage: keeps_old STATUS WORDS COMMAND...
keeps_old() {
    local status=0 message
    echo old >"$output"
    message=$("${@:3}" 2>&1) || status=$?
    [[ $status == "$1" && $message == *"$2"* ]] || fail "${*:3} ended with status $status and: $message"
    [[ $(<"$output") == old ]] || fail "${*:3} changed the old file"
    expect_alone "${*:3}"
}

with_size_limit() (
    ulimit -f 1
    "$@"
)

check_example() {
    local killed=$((128 + $(kill -l SYS)))
    keeps_old 1 'File too large' with_size_limit "$@"
    keeps_old 1 'No space left' "$refuse" fsync fill "$@"
    # Some file systems have no files without names.
    if ("$refuse" linkat kill "$@" && true) &>/dev/null; then
        echo "skip killed runs: the file system of $scratch lacks O_TMPFILE"
    else
        keeps_old $killed '' "$refuse" fsync kill "$@"
    fi
    "$refuse" linkat deny "$@" &>/dev/null || fail "$1 fails where it cannot link"
    pngtopnm "$output" >/dev/null
    expect_alone "$1"
}

check_example "$build/bin/fft" "$scratch/in.pgm" "$output"
check_example "$build/bin/neuron" --cells 700 --steps 200 --every 200 --raster "$output"
