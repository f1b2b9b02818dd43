#!/usr/bin/env bash
# The fft program with many pictures and an output folder.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

fft=$build/bin/fft
cd "$scratch"
export CERIA_BACKEND=ppe LC_ALL=C

# More of one size than are in flight; then a larger, a smaller, a deeper, and the first size again.
draw_pictures() {
    local i
    mkdir in alone
    for i in 1 2 3 4 5 9; do
        pgmnoise -randomseed=$i 61 45 >in/$i.pgm
    done
    pgmnoise -randomseed=6 250 240 >in/6.pgm
    pgmnoise -randomseed=7 5 3 >in/7.pgm
    pgmnoise -randomseed=8 -maxval 65535 5 3 >in/8.pgm
    for i in in/*; do
        "$fft" "$i" "alone/${i#in/}"
    done
}

# Usage: same_as_alone FOLDER NAME...
same_as_alone() {
    local name
    for name in "${@:2}"; do
        (($(pamarith -difference "alone/$name" "$1/$name" | pamsumm -max -brief) <= 1)) || fail "$1/$name is wrong"
    done
}

# Usage: refused WORDS ARGUMENT...
refused() {
    local status=0 message before
    before=$(find . -type f -exec cksum {} +)
    message=$("$fft" "${@:2}" 2>&1) || status=$?
    [[ $status == 2 && $message == *"$1"* ]] || fail "fft ${*:2}: expected '$1', got $status: $message"
    [[ $(find . -type f -exec cksum {} +) == "$before" ]] || fail "fft ${*:2} wrote a file"
}

test_streams() {
    local backend stages output
    for backend in "${backends[@]}"; do
        for stages in tuned plain; do
            mkdir "$backend-$stages"
            output=$("$fft" in/* "$backend-$stages" --format pgm --backend "$backend" --stages $stages 2>&1)
            [[ -z $output ]] || fail "$backend printed, though not to a terminal: $output"
            same_as_alone "$backend-$stages" {1..9}.pgm
        done
    done
}

test_names() {
    mkdir named
    cp in/1.pgm two.dots.pnm
    cp in/2.pgm 'no extension'
    "$fft" two.dots.pnm named
    "$fft" 'no extension' named/
    pngtopnm named/two.dots.png | cmp - alone/1.pgm || fail 'two.dots.png is wrong'
    pngtopnm 'named/no extension.png' | cmp - alone/2.pgm || fail "'no extension.png' is wrong"
}

test_refusals() {
    mkdir empty links
    cp in/1.pgm 1.pnm
    refused "'in/1.pgm' and '1.pnm' would both be written to 'empty/1.png'" in/* 1.pnm empty
    refused "would overwrite the input 'in/1.pgm'" in/1.pgm ./in --format pgm
    ln -s ../in/2.pgm links/1.png
    refused "'links/1.png' would overwrite the input 'in/2.pgm'" in/1.pgm in/2.pgm links
    refused "'in/9.pgm' is not one" in/*
    refused "'missing' is not one" in/* missing
    refused '--repeat' in/* empty --repeat 2
    refused '--format' in/1.pgm out.pgm --format png
}

test_bad_pictures() {
    local status=0
    mkdir -p mixed/3.pgm
    head -c 900 in/6.pgm >cut.pgm
    "$fft" in/1.pgm cut.pgm in/[2-5].pgm missing.pgm in/6.pgm mixed --format pgm 2>errors || status=$?
    ((status == 1)) || fail "bad pictures give status $status"
    [[ $(<errors) == *'cut.pgm: truncated'*'mixed/3.pgm: cannot write'*'missing.pgm: cannot open'* &&
        $(wc -l <errors) == 3 ]] || fail "bad pictures give: $(<errors)"
    [[ ! -e mixed/cut.pgm && ! -e mixed/missing.pgm ]] || fail 'a bad picture has an output'
    same_as_alone mixed {1,2,4,5,6}.pgm
}

test_progress() {
    if ! command -v script >/dev/null; then
        echo 'skip the progress line: there is no script command to make a terminal'
        return
    fi
    mkdir shown
    [[ $(script -qec "'$fft' in/* shown" /dev/null </dev/null) == *'0 of 9 pictures'*'9 of 9 pictures'* ]] ||
        fail 'a terminal gets no progress line'
}

draw_pictures
test_streams
test_names
test_refusals
test_bad_pictures
test_progress
