#!/usr/bin/env bash
# ceria compare: which results agree.
# shellcheck source=test/command/common.sh disable=SC2016
source "$(dirname "$0")/common.sh"

declare -ra once=(compare --backends spe --workers 1 --repeat 1 --warm-up 0)

# Usage: check STATUS PATTERN PPE_RESULT SPE_RESULT OPTION... The results are formats for printf.
check() {
    expect_status "$1" "$ceria" "${once[@]}" "${@:5}" -- \
        "$actor" 'if [[ $backend == ppe ]]; then printf -- "$2"; else printf -- "$3"; fi' "$3" "$4"
    expect_line out "$2"
}

check 0 'agrees$' 'a 1\n' 'a 1\n'
check 1 "^spe, 1 worker: DIFFERS in 1 of 1 runs: line 2 has 'b 1.0', where ppe's has 'b 1'" 'a\nb 1\n' 'a\nb 1.0\n'
check 1 "line 2 has nothing, where ppe's has 'b'" 'a\nb\n' 'a\n'
check 1 "line 1 has 'a', where ppe's has nothing" '' 'a\n'
check 0 '^spe .* unchecked$' '' ''
check 0 '^spe .* unchecked$' 'a' 'b' --no-check

check 0 'agrees within 0.25$' 'x=  9.75, -0.0 1e2\n' 'x= 10.00,  0.0 100\n' --tolerance 0.25
check 1 DIFFERS 'x=9.75' 'x=10.01' --tolerance 0.25
check 0 'agrees within 1$' '1000 1' '1001 1' --relative 0.002
check 1 DIFFERS '1000 1' '1000 1.01' --relative 0.002
check 1 DIFFERS '1' 'nan' --tolerance 1e300
check 1 DIFFERS '1' '1e9999' --relative 1e300
check 1 DIFFERS 'task7' 'task8' --tolerance 5
check 1 DIFFERS '1 2' '12' --tolerance 0.5
check 1 DIFFERS '18446744073709551614' '18446744073709551613' --tolerance 0.5

check 0 'agrees$' 'sum 5 in 10 ms, 3 ms\nend' 'sum 5 in 7 ms, 44 ms\nend' --ignore '[0-9]+ ms'
check 1 "has 'sum 6 in '" 'sum 5 in 10 ms' 'sum 6 in 7 ms' --ignore '[0-9]+ ms|x*'
check 1 DIFFERS 'aa1' 'aaa1' --ignore '^a'

check 0 'agrees within 1$' '\0\1\377' '\1\0\376' --as u8 --tolerance 1
check 1 "at byte 2 it has 0, where ppe's has 255" '\0\1\377' '\0\1\0' --as u8 --tolerance 1
check 1 'it has 2 bytes, where .* 3' '\0\1\2' '\0\1' --as u8 --tolerance 1
check 1 'a tolerance needs --as' '\0\1' '\0\2' --tolerance 1
check 0 'agrees within 1.2e-07$' '\0\0\200\77' '\1\0\200\77' --as f32 --relative 1e-6
check 1 'it has nan, where .* 1$' '\0\0\200\77' '\0\0\300\177' --as f32 --tolerance 1e30
check 1 'it has 2, where .* 1$' '\0\0\0\0\0\0\360\77' '\0\0\0\0\0\0\0\100' --as f64 --tolerance 0.5
check 1 'not a whole number of f64 values' 'abc' 'abd' --as f64 --tolerance 1

# Every run is checked, the warm-up and ppe's own too. A wrong result gets no speed-up.
expect_status 1 "$ceria" compare --backends spe --workers 1 --json t.json -- \
    "$actor" '[[ $backend == spe && ! -e once ]] && touch once && echo wrong; echo right'
expect_line out 'DIFFERS in 1 of 6 runs'
expect_json t.json '.settings[1] | .result == "differs" and .speed_up == null'
expect_status 1 "$ceria" compare --backends ppe -- "$actor" 'echo $$'
expect_line out '^ppe: DIFFERS in 5 of 6 runs: .*--ignore'

# A file takes the place of standard output. One that a run leaves alone is no result, and is not lost.
expect_status 0 "$ceria" "${once[@]}" --repeat 5 --result r -- "$actor" 'echo $backend; echo same >r'
expect_status 1 "$ceria" "${once[@]}" --result r -- "$actor" 'echo $backend >r'
expect_line out "has 'spe', where ppe's has 'ppe'"
expect_status 1 "$ceria" "${once[@]}" --result r -- "$actor" '[[ $backend == spe ]] || echo kept >r'
expect_line out '^spe, 1 worker: FAILED: it did not write the file r$'
[[ $(<r) == kept ]] || fail 'the result file was lost'

# Each run reads a file on standard input from its start, and a pipe not at all.
expect_status 0 "$ceria" "${once[@]}" -- "$actor" cat <r
expect_line out 'agrees$'
expect_status 0 "$ceria" "${once[@]}" -- "$actor" cat < <(echo piped)
expect_line err 'no input from a pipe'
