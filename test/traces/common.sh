# shellcheck shell=bash disable=SC2034
# The start of each test of ceria report and ceria replay.
# shellcheck source=test/command/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../command/common.sh"

declare -r here=$top/test/traces

# Usage: compose EVENTS [JQ_OPTION...]. Writes t.json from a jq expression over compose.jq.
compose() {
    jq --null-input --compact-output -L "$here" "include \"compose\"; [$1] | trace" "${@:2}" >t.json
}

# Usage: expect_report PATTERN...
expect_report() {
    expect_status 0 "$ceria" report t.json
    local pattern
    for pattern; do
        expect_line out "$pattern"
    done
}

# Usage: predict TRACE OPTION... Prints the nanoseconds of each replay.
predict() {
    expect_status 0 "$ceria" replay --csv predicted.csv "$@"
    tail -n +2 predicted.csv | cut -d, -f3
}

# Usage: expect_that 'ARITHMETIC' WHAT
expect_that() {
    (($1)) || fail "$2: $1 is false"
}

# Usage: expect_us MICROSECONDS OPTION... The replay's own trace must show the same time.
expect_us() {
    local -i ns
    ns=$(predict t.json --output replayed.json "${@:2}")
    expect_that "($ns + 500) / 1000 == $1" "replay ${*:2}"
    expect_status 0 "$ceria" replay --csv again.csv --workers 8 replayed.json
    expect_that "$(tail -n 1 again.csv | cut -d, -f7) == $ns" "the trace of replay ${*:2}"
}
