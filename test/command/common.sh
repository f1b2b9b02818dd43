# shellcheck shell=bash disable=SC2034
# The start of each test of the ceria command.
# shellcheck source=test/build/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../build/common.sh"

declare -r ceria=$build/bin/ceria actor=$top/test/command/actor.sh
unset "${!CERIA_@}"
cd "$scratch" || exit
exec </dev/null

# Usage: expect_status STATUS COMMAND... Its output goes to the files `out` and `err`.
expect_status() {
    local -i status=0
    "${@:2}" >out 2>err || status=$?
    ((status == $1)) || fail "'${*:2}' ended with status $status: $(cat out err)"
}

# Usage: expect_line FILE PATTERN. Runs of blanks count as one.
expect_line() {
    tr -s ' ' <"$1" | grep -E -- "$2" >/dev/null || fail "no line matches '$2' in: $(<"$1")"
}

# Usage: expect_json FILE JQ_ARGUMENT...
expect_json() {
    jq --exit-status "${@:2}" "$1" >/dev/null || fail "'${*:2}' does not hold for: $(<"$1")"
}
