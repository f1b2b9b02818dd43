#!/usr/bin/env bash
# ceria info, and the manual page.
# shellcheck source=test/command/common.sh
source "$(dirname "$0")/common.sh"

expect_status 0 "$ceria" info
expect_line out "^CPUs $(getconf _NPROCESSORS_ONLN) online"
expect_line out '^NUMA nodes [1-9]'
expect_line out '^Policies steal \(the default\), .*fifo'
for backend in ppe spe cell gpu any mpi; do
    if has_backend $backend; then
        expect_line out "^$backend ready"
    else
        expect_line out "^$backend not built .*make"
    fi
done

if has_backend gpu; then
    POCL_DEVICES='pthread basic' expect_status 0 "$ceria" info
    expect_line out '^OpenCL device 1: '
    OCL_ICD_VENDORS=$scratch expect_status 0 "$ceria" info
    expect_line out '^OpenCL device none$'
    expect_line out '^gpu cannot start .*no OpenCL device; install '
    CERIA_DEVICE=abacus expect_status 0 "$ceria" info
    expect_line out "^gpu cannot start .*'abacus' \(CERIA_DEVICE\); there are 0: "
fi
echo kept >trace.json
CERIA_TRACE=trace.json CERIA_SUMMARY=trace.json CERIA_STATS=1 expect_status 0 "$ceria" info
[[ $(<trace.json) == kept && ! -s err ]] || fail "info wrote what is meant for the user's programs"
CERIA_WORKERS=many expect_status 1 "$ceria" info
expect_line err "CERIA_WORKERS is 'many'"
"$ceria" --version >/dev/full 2>err && fail 'a lost output went unnoticed'

# The manual has every command and option, and formats without a warning.
groff -man -ww -Tascii -P-cbou -rLL=200n -rHY=0 "$top/tools/ceria/ceria.1" >manual 2>err
[[ ! -s err ]] || fail "$(<err)"
for command in $("$ceria" --help | awk '/^  / { print $1 }'); do
    expect_line manual "^ ceria $command"
    for option in $("$ceria" "$command" --help | awk '/^  --/ { print $1 }'); do
        expect_line manual "$option\b"
    done
done
