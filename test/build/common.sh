# shellcheck shell=bash disable=SC2034
# The start of each script test, whose argument is a finished build's folder. Under `make test`, the tests'
# own calls of make inherit that build's variables.
set -euo pipefail

build=$(realpath "$1")
top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mapfile -t backends <"$build/backends.txt"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Usage: make_in FOLDER ARGUMENT...
make_in() {
    make --silent --no-print-directory -C "$@"
}

has_backend() {
    grep -qx "$1" "$build/backends.txt"
}

# Runs the build's $program, which must end with that status and print something like the pattern.
# Usage: expect_run STATUS PATTERN ARGUMENT...
expect_run() {
    local -i status=0
    local output
    output=$("$build/bin/${program:?}" "${@:3}" 2>&1) || status=$?
    # shellcheck disable=SC2053
    [[ $status == "$1" && $output == *$2* ]] || fail "'${*:3}' ended with status $status and: $output"
}
