#!/usr/bin/env bash
# Follows docs/backends.md in a copy of the tree. It makes a build of its own, so .ci/run has it and `make test` has not.
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
declare -r page=$top/docs/backends.md folder=TaskManager/toy
declare -ra tree=(Makefile .clang-format .clang-tidy TaskManager example include mk test tools)
export CFLAGS='-O0 -DCERIA_ASSERTS' MAKEFLAGS="${MAKEFLAGS-} LTO="

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# The page's blocks in one language, with an empty line between two.
blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { if ((is_inside = $0 == fence) && count++) print ""; next } is_inside' "$page"
}

mkdir "$scratch/before"
(cd "$top" && cp -r "${tree[@]}" "$scratch/before")
cp -r "$scratch/before" "$scratch/after"
cd "$scratch/after"

mkdir $folder
blocks make >$folder/backend.mk
blocks c >$folder/toy.c
blocks sh | bash -e 2>&1 | tee ../log

changes=$(LC_ALL=C diff --recursive --brief --exclude=build ../before . || true)
[[ $changes == 'Only in ./TaskManager: toy' ]] || fail "the page changes more than its folder: $changes"
lines=$(cat $folder/* | wc -l)
((lines < 200)) || fail "$folder has $lines lines"
make ARCH=toy FILES=$folder/toy.c lint-format tidy/$folder/toy.c

grep -q '^ceria: backend toy,' ../log || fail 'toy is not the default backend of its build'
grep -q '^toy: [1-9][0-9]* passed, 0 failed' ../log || fail 'the suite has not passed'
# Any other reason would mean that a test of devices has left the toy out.
lacks='(needs (OpenCL C|an SPE|more SPEs|the cell backend|a choice of CPU or GPU|two GPUs|a second rank)|it has no SPE threads|.* the same on every backend)'
if grep '^skip ' ../log | grep -vE ": $lacks\$"; then
    fail 'those tests should run on the toy'
fi

for transfer in 'rectangle_copy(address_of(to), from' 'rectangle_copy(to,'; do
    blocks c | grep -vF "$transfer" >$folder/toy.c
    make ARCH=toy build/toy/test/runtime
    build/toy/test/runtime --backend toy transfers.c >../log || true
    grep -q '^toy: .* [1-9][0-9]* failed' ../log || fail "no test misses '$transfer'"
done
echo "The toy has $lines lines, and passes."
