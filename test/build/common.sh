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
