#!/usr/bin/env bash
# The fft program as a user meets it: formats, options, bad files and failed writes. It draws its pictures
# with the netpbm tools.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

fft=$build/bin/fft
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch"
export CERIA_BACKEND=ppe LC_ALL=C

# Usage: same_result INPUT OTHER_INPUT [LEVELS]
same_result() {
    "$fft" "$1" first.pgm
    "$fft" "$2" second.pgm
    local worst
    worst=$(pamarith -difference first.pgm second.pgm | pamsumm -max -brief)
    ((worst <= ${3:-0})) || fail "the results of $1 and $2 differ by $worst levels"
    [[ $(pamsumm -max -brief first.pgm) == 255 ]] || fail "the result of $1 is not stretched"
}

# Usage: refused WORDS ARGUMENT...
# The run fails with one line that holds WORDS, and leaves kept.pgm and its folder as they were.
refused() {
    local status=0 message
    echo old >kept.pgm
    message=$("$fft" "${@:2}" 2>&1) || status=$?
    ((status == 1 || status == 2)) || fail "fft ${*:2}: status $status"
    [[ $message == *"$1"* && $message != *$'\n'* ]] || fail "fft ${*:2}: expected '$1', got: $message"
    [[ $(<kept.pgm) == old ]] || fail "fft ${*:2} changed the old output"
    [[ -z $(find . -name '.ceria-*') ]] || fail "fft ${*:2} left a temporary file"
}

draw_pictures() {
    pgmnoise -randomseed=1 61 45 >grey.pgm
    pgmnoise -randomseed=2 61 45 >other.pgm
    pgmramp -lr 61 45 >ramp.pgm
    rgb3toppm grey.pgm other.pgm ramp.pgm >colour.ppm
    pnmtopng grey.pgm >grey.png
    pnmtojpeg colour.ppm >colour.jpg
    pnmtojpeg -progressive colour.ppm >progressive.jpg
}

test_pnm() {
    { printf 'P2\n# a comment\n' && pnmtoplainpnm grey.pgm | tail -n +2; } >plain.pgm
    same_result grey.pgm plain.pgm
    pamstack -quiet -tupletype GRAYSCALE_ALPHA grey.pgm other.pgm >alpha.pam
    same_result grey.pgm alpha.pam
    pamditherbw -threshold grey.pgm | pamtopnm >bits.pbm
    pamdepth -quiet 255 bits.pbm >bits.pgm
    same_result bits.pbm bits.pgm 1

    # Detail that 8 bits would lose, under an odd maxval.
    { printf 'P2 61 45 60001\n' && pnmtoplainpnm grey.pgm | tail -n +4; } >deep.pgm
    same_result grey.pgm deep.pgm 1

    printf 'P3 4 1 255 255 0 0 0 255 0 0 0 255 0 0 0\n' >primaries.ppm
    printf 'P2 4 1 1000 299 587 114 0\n' >weights.pgm
    same_result primaries.ppm weights.pgm
}

test_png() {
    local source depth
    pnmtopng -gamma 0.3 -alpha other.pgm grey.pgm >gamma_alpha.png
    same_result grey.pgm gamma_alpha.png
    pnmtopng -alpha other.pgm colour.ppm >rgba.png
    same_result colour.ppm rgba.png

    pamdepth 3 colour.ppm >few.ppm
    pnmtopng -transparent black few.ppm >palette.png
    grep -q PLTE palette.png || fail 'palette.png has no palette'
    same_result few.ppm palette.png 1

    pamcut -width 3 -height 2 grey.pgm >tiny.pgm
    for source in grey.pgm colour.ppm tiny.pgm; do
        for depth in 1 15 255 65535; do
            pamdepth $depth $source >"$depth-$source"
            pnmtopng -force -interlace "$depth-$source" >interlaced.png
            same_result "$depth-$source" interlaced.png 1
        done
    done
}

test_jpeg() {
    same_result colour.jpg progressive.jpg
    pnmtojpeg -greyscale colour.ppm >luma.jpg
    jpegtopnm -quiet luma.jpg >luma.pgm
    same_result colour.jpg luma.pgm
}

test_names_and_pipes() {
    cp grey.png misleading.jpg
    same_result grey.pgm misleading.jpg
    same_result grey.pgm <(cat grey.png)
    "$fft" grey.pgm 'UPPER CASE.PNG'
    pngtopnm 'UPPER CASE.PNG' | cmp - first.pgm || fail 'the PNG and the PGM differ'
    cp grey.pgm in_place.pgm
    "$fft" in_place.pgm in_place.pgm
    cmp in_place.pgm first.pgm || fail 'filtering in place is wrong'
}

test_options() {
    "$fft" grey.pgm out.pgm --stages plain --repeat 3 | tail -n 1 | grep -Eqx 'median [0-9.]+ ms' ||
        fail '--repeat does not end with the median'
    printf 'P2 2 1 255 51 102\n' >pair.pgm
    "$fft" pair.pgm out.pgm --cutoff 0
    [[ $(pnmtoplainpnm out.pgm | xargs) =~ ^P2\ 2\ 1\ 255\ 12[78]\ 255$ ]] || fail 'cutoff 0 changes the picture'

    # The input is missing too, so these show that the options are checked first.
    refused '.pgm or .png' missing.pgm out.jpg
    refused '--cutoff' missing.pgm kept.pgm --cutoff -1
    refused '--cutoff' missing.pgm kept.pgm --cutoff nan
    refused '--repeat' missing.pgm kept.pgm --repeat 0
    refused '--stages' missing.pgm kept.pgm --stages fast
    refused 'No such file' missing.pgm nowhere/out.pgm
    refused 'INPUT OUTPUT' grey.pgm
}

test_bad_inputs() {
    local file size
    refused 'missing.pgm: cannot open: No such file' missing.pgm kept.pgm
    refused 'Is a directory' . kept.pgm
    refused 'empty' /dev/null kept.pgm
    refused 'unknown format' <(echo GIF89a) kept.pgm
    refused 'invalid PNM' <(echo 'Plain words') kept.pgm
    refused 'invalid PNM' <(echo 'P2 1 1 9 10') kept.pgm
    for file in grey.pgm grey.png colour.jpg progressive.jpg; do
        size=$(wc -c <$file)
        for size in 1 9 $((size / 2)) $((size - 1)); do
            refused truncated <(head -c $size $file) kept.pgm
        done
    done
    { head -c 100 grey.png && printf 'damage' && tail -c +107 grey.png; } >damaged.png
    refused 'invalid PNG' damaged.png kept.pgm
    { head -c 900 colour.jpg && printf '\xff\xd9'; } >damaged.jpg
    refused 'invalid JPEG' damaged.jpg kept.pgm
}

test_sizes() {
    pgmnoise -randomseed=3 16384 1 >widest.pgm
    pamflip -transpose widest.pgm >tallest.pgm
    "$fft" widest.pgm first.pgm
    "$fft" tallest.pgm second.pgm
    (($(pamflip -transpose second.pgm | pamarith -difference first.pgm - | pamsumm -max -brief) <= 1)) ||
        fail 'the longest row and the longest column disagree'

    pgmmake 0.5 16385 1 >wide.pgm
    refused 'too large: 16385 x 1' wide.pgm kept.pgm
    refused 'too large: 1 x 16385' <(pamflip -transpose wide.pgm | pnmtopng) kept.pgm
    refused 'too large: 16385 x 1' <(pnmtojpeg wide.pgm) kept.pgm
}

# Usage: png_header SIDE, as four escaped bytes. A PNG's checksum is the one that gzip writes backwards.
png_header() {
    local chunk="IHDR$1$1\x08\x02\0\0\0" a b c d
    read -r a b c d < <(printf %b "$chunk" | gzip | tail -c 8 | od -An -N4 -tx1)
    printf %b "\x89PNG\r\n\x1a\n\0\0\0\x0d$chunk\x$d\x$c\x$b\x$a\0\0\0\x01IDAT"
}

# Usage: jpeg_header SIDE, as two escaped bytes. It is progressive, for which libjpeg keeps the whole picture.
jpeg_header() {
    printf %b "\xff\xd8\xff\xc2\0\x0b\x08$1$1\x01\x01\x11\0\xff\xda\0\x08\x01\x01\0\0\0\0"
}

# Sizes past the limit, and sizes within it that the memory does not hold. A sanitizer cannot run under the cap.
test_absurd_headers() (
    if [[ $(nm --undefined-only "$fft") =~ U\ __[a-z]+san_ ]]; then
        echo 'skip absurd headers: fft is built with a sanitizer'
        return
    fi
    ulimit -v 200000 -t 2
    refused 'too large' <(echo 'P5 1000000 1000000 255') kept.pgm
    refused 'too large' <(echo 'P6 2147483647 2147483647 255') kept.pgm
    refused 'channels' <(printf 'P7\nWIDTH 1\nHEIGHT 1\nDEPTH 100000000\nMAXVAL 255\nENDHDR\n') kept.pgm
    refused 'too large: 2147483647 x' <(png_header '\x7f\xff\xff\xff') kept.pgm
    refused 'too large: 65280 x' <(jpeg_header '\xff\0') kept.pgm
    refused 'out of memory' <(echo 'P6 16384 16384 255') kept.pgm
    refused 'out of memory' <(png_header '\0\0\x40\0') kept.pgm
    refused 'out of memory' <(jpeg_header '\x40\0') kept.pgm
)

test_outputs() {
    (umask 027 && "$fft" grey.pgm new.pgm)
    [[ $(stat -c %a new.pgm) == 640 ]] || fail 'a new file ignores the umask'
    chmod 604 new.pgm
    "$fft" grey.pgm new.pgm
    [[ $(stat -c %a new.pgm) == 604 ]] || fail 'a replaced file loses its permissions'

    mkdir links folder.pgm
    ln -s ../target.pgm links/link.pgm
    "$fft" other.pgm links/link.pgm
    "$fft" grey.pgm links/link.pgm
    [[ -L links/link.pgm ]] || fail 'a symbolic link was replaced'
    cmp target.pgm new.pgm || fail 'the target of a symbolic link is wrong'
    ln -s loop.pgm loop.pgm
    refused 'symbolic links' grey.pgm loop.pgm
    refused 'Is a directory' grey.pgm folder.pgm

    mkfifo pipe.pgm
    "$fft" grey.pgm pipe.pgm &
    cmp pipe.pgm new.pgm || fail 'a pipe gets the wrong bytes'
    wait $!

    if ((EUID == 0)); then
        echo 'skip read-only outputs: root may write to them'
        return
    fi
    chmod a-w new.pgm links
    refused 'Permission denied' grey.pgm new.pgm
    refused 'Permission denied' grey.pgm links/new.pgm
}

draw_pictures
test_pnm
test_png
test_jpeg
test_names_and_pipes
test_options
test_bad_inputs
test_sizes
test_absurd_headers
test_outputs
