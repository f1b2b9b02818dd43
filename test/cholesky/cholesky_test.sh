#!/usr/bin/env bash
# example/cholesky as a user runs it, on every backend. factor.c checks each element of the factor.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

unset CERIA_WORKERS CERIA_STORE_KIB
program=cholesky

determinant=$("$build/bin/cholesky" --backend ppe --size 333 --tile 333 2>/dev/null | grep determinant)
for backend in "${backends[@]}"; do
    for layout in packed lapack; do
        "$build/bin/cholesky" --backend "$backend" --layout $layout --size 333 >"$scratch/out" 2>"$scratch/err"
        [[ $(<"$scratch/out") == "$determinant"$'\n'"residual "?.?e-1[4-7] ]] ||
            fail "$backend printed for $layout: $(<"$scratch/out")"
    done
    grep -q 'GFLOP/s' "$scratch/err" || fail "$backend printed no rate"
    expect_run 1 "not positive definite*'potrf'*146" --backend "$backend" --size 300 --diagonal 7
done

expect_run 0 'log determinant 1.386294361' --size 1 --diagonal 4
expect_run 0 'residual' --size 1000 --tile 50 --workers 150
expect_run 1 'not positive definite' --size 5 --diagonal 0
if has_backend cell; then
    CERIA_STORE_KIB=16 expect_run 0 'tiles of 16' --backend cell --size 100
    CERIA_STORE_KIB=25 expect_run 0 'residual' --backend cell --size 101 --layout lapack
    expect_run 1 'local store' --backend cell --size 600 --tile 200
fi
! "$build/bin/cholesky" --size 5 >/dev/full 2>/dev/null || fail 'lost output went unreported'
expect_run 0 '--size*--tile*--backend*--workers' --help
expect_run 2 "not '0'" --size 0
expect_run 2 "packed or lapack, not 'rows'" --layout rows
expect_run 2 "not 'nan'" --diagonal nan
