#!/usr/bin/env bash
# How a job starts and ends, with a program that is built against the installed library.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/common.sh"

LAUNCH_SECONDS=60
make_in "$top" install ARCH=mpi BUILD="$1" PREFIX="$scratch/prefix"
read -ra flags < <(PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig:${PKG_CONFIG_PATH:-} pkg-config --cflags --libs ceria ompi-c)
"${CC:-cc}" "$top/test/mpi/program/main.c" "${flags[@]}" -o "$scratch/program"
"${CC:-cc}" -DANSWER=43 "$top/test/mpi/program/main.c" "${flags[@]}" -o "$scratch/other"
for answer in 42 43; do
    "${CC:-cc}" -shared -fPIC -DANSWER=$answer "$top/test/mpi/program/plugin.c" "${flags[@]}" -o "$scratch/$answer.so"
done
"${CC:-cc}" "$top"/test/mpi/program/{main,reference}.c "$scratch/42.so" "${flags[@]}" -o "$scratch/linked"
cd "$scratch"
# Without this, mpirun lingers for seconds over a job that fails.
export OMPI_MCA_odls_base_sigkill_timeout=0

# Usage: expect_job STATUS PATTERN RANKS ARGUMENT...
# The status may be a pattern too. The other is for all that the job prints, which tells a killed rank's status
# of 137 from a timeout's.
expect_job() {
    local -i status=0
    local output
    output=$(launch "$transport" "${@:3}" </dev/null 2>&1) || status=$?
    # shellcheck disable=SC2053
    [[ $status == $1 && $output == $2 ]] || fail "$transport: '${*:3}' ended with status $status and: $output"
}

[[ $(./program plain) == $'before\n42 from 1 ranks' ]] || fail 'a single rank needs mpirun'

[[ $(SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 ./program plain) == *'42 from 1 ranks' ]] || fail 'a step of one task fails'
for variables in 'SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2' PALS_RANKID=1; do
    # shellcheck disable=SC2086
    output=$(env $variables ./program plain 2>&1) && fail "with $variables, it ran alone"
    [[ $output == *'has not joined them'* ]] || fail "with $variables, it printed: $output"
done

transport=memory
launch memory 3 ./program plain </dev/null >output 2>&1 || fail "a plain job printed: $(<output)"
[[ $(sort output) == $'42 from 3 ranks\nbefore\nbefore\nbefore' ]] || fail "a plain job printed: $(<output)"
expect_job 0 '*42 from 1 ranks*' 1 ./program own-mpi
for way in own-mpi finalizes-first never-closes tidies-at-exit; do
    expect_job 0 '*42 from 3 ranks*' 3 ./program "$way"
done
for way in never-waits leaves-a-run leaves-a-task; do
    expect_job 0 $'before\nbefore\nbefore' 3 ./program "$way"
done
expect_job 7 '*42 from 3 ranks*' 3 ./program status
expect_job 1 '*has called MPI_Finalize*' 2 ./program outlives-mpi
expect_job 1 '*rank 2 runs a different build*' 2 ./program plain : -np 1 ./other plain
expect_job 1 "*on rank 1, CERIA_SERVE is 'abacus'*" 1 ./program plain : -np 1 env CERIA_SERVE=abacus ./program plain
expect_job 1 "*on rank 1, CERIA_POLICY*'whim'*" 1 ./program plain : -np 1 env CERIA_POLICY=whim ./program plain
PLUGIN=./42.so expect_job 0 '*42 from 2 ranks*' 2 ./program plugged
expect_job 1 "*rank 1*'plugged'*different build*" 1 env PLUGIN=./42.so ./program plugged : -np 1 env PLUGIN=./43.so ./program plugged
expect_job 1 "*rank 1*'plugged'*no file*" 1 env PLUGIN=./42.so ./program plugged : -np 1 ./program plugged
expect_job 1 "*rank 1*'plugged'*different build*" 1 ./linked plugged : -np 1 env LD_PRELOAD=./43.so ./linked plugged
expect_job 0 '*128 from 2 ranks*' 1 env CERIA_SIMD=128 ./program width : -np 1 ./program width
expect_job 1 '*rank 1 ends the job*no address space*' 2 ./program too-large
expect_job 1 '*@(has exited before ce_open|without calling "init")*' 1 ./program leaves : -np 2 sh -c 'sleep 0.3; exec ./program plain'
CERIA_JOIN_SECONDS=1 expect_job 1 '*not come within CERIA_JOIN_SECONDS*' 1 ./program is-late : -np 1 ./program plain
CERIA_PLACEMENT=anyhow expect_job 1 "*CERIA_PLACEMENT*'anyhow'*" 2 ./program plain

# Over TCP, Open MPI 5 may hear first from a rank that has lost its connection, and then has status 14.
for transport in memory tcp; do
    expect_job '@(137|14)' '*@(rank 2*signal 9|Socket closed)*' 3 ./program killed
    expect_job '@(137|14)' '*@(rank 0*signal 9|Socket closed)*' 3 ./program host-killed
    expect_job '@(1|14)' '*@(rank 2*exiting?improperly|Socket closed)*' 3 ./program body-exits
done
