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

# Usage: png_chunk LENGTH TYPE_AND_DATA, both escaped. Its checksum is the one that gzip writes backwards.
png_chunk() {
    local a b c d
    read -r a b c d < <(printf %b "$2" | gzip | tail -c 8 | od -An -N4 -tx1)
    printf %b "\0\0\0$1$2\x$d\x$c\x$b\x$a"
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
    pnmtopng -gamma 0.3 grey.pgm >gamma.png
    same_result grey.pgm gamma.png

    pamdepth 3 colour.ppm >few.ppm
    pnmtopng few.ppm >palette.png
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

test_no_final_newline() {
    local file
    for file in bits.pbm grey.pgm colour.ppm; do
        same_result $file <(printf %s "$(pnmtoplainpnm $file | sed 's/ *$//')")
    done
    refused truncated <(printf 'P2 2 2 9 1 2 3') kept.pgm
    refused truncated <(printf 'P1 2 2 1 0 1') kept.pgm
    refused 'invalid PNM' <(printf 'P2 1 1 9 10') kept.pgm
}

# Usage: over_white PICTURE OPACITY, in 16 bits
over_white() {
    ppmmake -maxval 65535 white 61 45 | pamcomp -linear -alpha <(pamdepth -quiet 65535 "$2") <(pamdepth -quiet 65535 "$1") -
}

test_transparency() {
    local source type depth
    for source in grey.pgm colour.ppm; do
        [[ $source == *.pgm ]] && type=GRAYSCALE_ALPHA || type=RGB_ALPHA
        over_white $source other.pgm >laid.pam
        for depth in 255 65535; do
            pamstack -quiet -tupletype $type $source other.pgm | pamdepth $depth >alpha.pam
            same_result laid.pam alpha.pam 1
            same_result laid.pam <(pamtopng -interlace alpha.pam) 1
        done
        # tRNS names one transparent value.
        for depth in 3 255 65535; do
            pamdepth 3 $source | pamdepth $depth >keyed.pnm
            same_result <(ppmchange black white keyed.pnm) <(pnmtopng -force -transparent black keyed.pnm) 1
        done
    done

    pamdepth 3 other.pgm >levels.pgm
    pnmtopng -alpha levels.pgm few.ppm >palette.png
    [[ $(grep -aoE 'PLTE|tRNS' palette.png | xargs) == 'PLTE tRNS' ]] || fail 'palette.png has no transparent palette'
    same_result <(over_white few.ppm levels.pgm) palette.png 1

    # A black logo, whose shape is all in its opacity.
    same_result <(pnminvert bits.pgm) <(pgmmake 0 61 45 | pnmtopng -force -alpha bits.pgm)
    same_result <(pnminvert bits.pgm) <(pbmmake -black 61 45 | pamstack -quiet -tupletype BLACKANDWHITE_ALPHA - bits.pbm) 1
}

# Usage: exif BYTE_ORDER VALUE. Prints, as escapes, 26 bytes with that orientation as their only entry.
exif() {
    case $1 in
    II) printf 'II*\\x00\\x08\\x00\\x00\\x00\\x01\\x00\\x12\\x01\\x03\\x00\\x01\\x00\\x00\\x00\\x%02x\\x00' "$2" ;;
    MM) printf 'MM\\x00*\\x00\\x00\\x00\\x08\\x00\\x01\\x01\\x12\\x00\\x03\\x00\\x00\\x00\\x01\\x00\\x%02x' "$2" ;;
    esac
    printf '\\x00%.0s' {1..6}
}

# Usage: jpeg_with EXIF. Another segment with the same marker comes first, as XMP's may.
jpeg_with() {
    printf %b "\xff\xd8\xff\xe1\x00\x05xmp\xff\xe1\x00\x22Exif\x00\x00$1"
    tail -c +3 colour.jpg
}

# Usage: png_with EXIF PNG OFFSET, which counts from the end if it is negative
png_with() {
    local -ri offset=$(($3 < 0 ? $(wc -c <"$2") + $3 : $3))
    head -c $offset "$2"
    png_chunk '\x1a' "eXIf$1"
    tail -c +$((offset + 1)) "$2"
}

test_orientation() {
    local -ra turns=(- -null -leftright -rotate180 -topbottom -transpose -cw '-xform=transpose,leftright,topbottom' -ccw)
    local -ri after_header=33 before_end=-12
    local value
    pnmtile 130 70 colour.ppm | tee large.ppm | pnmtopng >large.png
    mkdir turned
    for value in {1..8}; do
        jpeg_with "$(exif MM "$value")" >"$value.jpg"
        same_result <(pamflip "${turns[value]}" luma.pgm) "$value.jpg"
        mv first.pgm "upright-$value.pgm"
        same_result <(pamflip "${turns[value]}" large.ppm) <(png_with "$(exif II "$value")" large.png $after_header)
    done
    same_result <(pamflip -cw grey.pgm) <(png_with "$(exif MM 6)" grey.png $before_end)

    "$fft" {1..8}.jpg luma.pgm turned --format pgm
    for value in {1..8}; do
        cmp "upright-$value.pgm" "turned/$value.pgm" || fail "orientation $value is wrong in a folder"
    done
    cmp upright-1.pgm turned/luma.pgm || fail "a picture takes the orientation of an earlier one"

    same_result luma.pgm <(jpeg_with "$(exif II 0)")
    same_result luma.pgm <(jpeg_with "$(exif II 9)")
    same_result luma.pgm <(jpeg_with 'II*\x00\xff\xff\xff\xff-damaged directory')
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

# Usage: png_header SIDE, as four escaped bytes
png_header() {
    printf %b '\x89PNG\r\n\x1a\n'
    png_chunk '\x0d' "IHDR$1$1\x08\x02\0\0\0"
    printf %b '\0\0\0\x01IDAT'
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
test_no_final_newline
test_transparency
test_orientation
test_names_and_pipes
test_options
test_bad_inputs
test_sizes
test_absurd_headers
test_outputs
