#!/usr/bin/env bash
# example/cg as a user runs it, on every backend. solve.c checks each element of the solution.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

unset CERIA_WORKERS CERIA_STORE_KIB
program=cg

list=$(IFS=, && echo "${backends[*]}")
"$build/bin/ceria" compare --backends "$list" --workers 2 --repeat 1 --warm-up 0 --tolerance 1e-7 -- \
    "$build/bin/cg" --side 9 >"$scratch/out" 2>&1 || fail "the backends differ: $(<"$scratch/out")"

expect_run 0 'length 0.16666667' --side 1
expect_run 0 '125 unknowns: * iterations' --side 5 --seed 2
if has_backend cell; then
    CERIA_STORE_KIB=16 expect_run 0 'residual' --backend cell --side 9
fi
! "$build/bin/cg" --side 2 >/dev/full 2>/dev/null || fail 'lost output went unreported'
expect_run 0 '--side*--tolerance*--backend*--workers' --help
expect_run 2 "not '675'" --side 675
expect_run 2 "not '0'" --tolerance 0
