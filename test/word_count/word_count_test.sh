#!/usr/bin/env bash
# The word_count example against a serial count on every backend, and against wc's layout.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

declare -r word_count=$build/bin/word_count
export LC_ALL=C
cd "$scratch"
"${CC:-cc}" -O2 -I"$top/example" -o serial "$top/test/word_count/serial.c"

# Usage: expect WHAT EXPECTED GOT
expect() {
    [[ $3 == "$2" ]] || fail "$1 gave '$3', not '$2'"
}

# Drops the padding, the names and the total.
numbers() {
    awk '$4 != "total" { print $1, $2, $3 }'
}

# The sizes lie at the edges of a run, a slice and two workers' batch. The largest passes a GPU's batch.
declare -r batch=786432 large=7000003
mkdir data
for bytes in 0 1 191 192 193 3072 3073 $((batch - 1)) $batch $((batch + 1)) $((2 * batch)) $large; do
    ./serial "$bytes" >"data/noise$bytes"
done
head -c $large /dev/zero >data/one_word
tr '\0' '\n' <data/one_word >data/empty_lines
printf 'one two\r\n\r\nthree\r\n' >data/crlf
printf '\xEF\xBB\xBFna\xC3\xAFve\xC2\xA0caf\xC3\xA9 \xE6\x97\xA5\xE3\x80\x80\xE6\x9C\xAC' >data/utf8
expect 'CRLF' '3 3 18' "$(./serial <data/crlf)"
expect 'UTF-8, whose own spaces are letters,' '0 2 26' "$(./serial <data/utf8)"

# The sizes that /proc and /sys give are wrong.
files=(data/* /proc/version /dev/null)
[[ ! -r /sys/devices/system/cpu/online ]] || files+=(/sys/devices/system/cpu/online)
expected=$(for file in "${files[@]}"; do ./serial <"$file"; done)
noise=$(./serial <data/noise$large)
rest=$(tail -c +6 data/noise$large | ./serial)
for backend in "${backends[@]}"; do
    run=("$word_count" --backend "$backend" --workers 2)
    expect "files on $backend" "$expected" "$("${run[@]}" "${files[@]}" | numbers)"
    expect "a pipe on $backend" "$noise" "$(dd bs=4099 status=none <data/noise$large | "${run[@]}" | numbers)"
    expect "a file that is partly read, on $backend" "$rest"$'\n0 0 0' \
        "$({ dd bs=5 count=1 status=none of=/dev/null && "${run[@]}" - -; } <data/noise$large | numbers)"
done
expect '17 workers' "$noise" "$("$word_count" --workers 17 data/noise$large | numbers)"

seq 30000 >long
echo 'two words' >short
for operands in '' short 'short long' 'long - short' 'short /dev/null'; do
    read -ra names <<<"$operands"
    expect "the layout of '$operands'" "$(wc "${names[@]}" <short)" "$("$word_count" "${names[@]}" <short)"
done
expect 'the layout for a pipe' "$(seq 5 | wc)" "$(seq 5 | "$word_count")"
cp short $'two\nlines'
expect 'a name with a newline' ' 1  2 10 two?lines' "$("$word_count" $'two\nlines')"

# Not even root can read /proc/self/mem from its start, or a file that is open only for writing.
status=0
"$word_count" short missing data /proc/self/mem - short >output 2>error 0>>data/one_word || status=$?
expect 'the status after bad files' 1 $status
expect 'good files among bad ones' $'1 2 10 short\n1 2 10 short\n2 4 20 total' "$(awk '{ $1 = $1 } 1' output)"
expect 'bad files' 'word_count: missing: No such file or directory
word_count: data: Is a directory
word_count: /proc/self/mem: Input/output error
word_count: -: Bad file descriptor' "$(<error)"
if "$word_count" short >/dev/full 2>error; then fail 'a full disk went unnoticed'; fi

# A sparse file, with words past 4 GiB. The address space is limited unless a sanitizer needs it.
truncate --size $((1 << 32)) huge
seq 1000000 >>huge
if has_backend spe; then backend=spe; else backend=ppe; fi
[[ $(nm --undefined-only "$build/lib/libceria.a") == *san_* ]] || ulimit -v $((1 << 20))
expect 'a huge file' "1000000 1000000 $(stat --format %s huge)" \
    "$("$word_count" --backend $backend --workers 2 huge | numbers)"
