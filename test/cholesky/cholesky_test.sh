#!/usr/bin/env bash
# example/cholesky as a user runs it, on every backend. factor.c checks each element of the factor.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

unset CERIA_WORKERS CERIA_STORE_KIB

# Usage: expect STATUS PATTERN ARGUMENT...
expect() {
    local -i status=0
    local output
    output=$("$build/bin/cholesky" "${@:3}" 2>&1) || status=$?
    # shellcheck disable=SC2053
    [[ $status == "$1" && $output == *$2* ]] || fail "'${*:3}' ended with status $status and: $output"
}

determinant=$("$build/bin/cholesky" --backend ppe --size 333 --tile 333 2>/dev/null | grep determinant)
for backend in "${backends[@]}"; do
    "$build/bin/cholesky" --backend "$backend" --size 333 >"$scratch/out" 2>"$scratch/err"
    [[ $(<"$scratch/out") == "$determinant"$'\n'"residual "?.?e-1[4-7] ]] || fail "$backend printed: $(<"$scratch/out")"
    grep -q 'GFLOP/s' "$scratch/err" || fail "$backend printed no rate"
    expect 1 "not positive definite*'potrf'*146" --backend "$backend" --size 300 --diagonal 7
done

expect 0 'log determinant 1.386294361' --size 1 --diagonal 4
expect 0 'residual' --size 1000 --tile 50 --workers 150
expect 1 'not positive definite' --size 5 --diagonal 0
if has_backend cell; then
    CERIA_STORE_KIB=16 expect 0 'tiles of 16' --backend cell --size 100
    expect 1 'local store' --backend cell --size 600 --tile 200
fi
expect 0 '--size*--tile*--backend*--workers' --help
expect 2 "not '0'" --size 0
expect 2 "not 'nan'" --diagonal nan
