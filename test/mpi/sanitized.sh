#!/usr/bin/env bash
# The threads of devices and ranks, in a build that has a sanitizer and the gpu, any and mpi backends.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/common.sh"

# Neither Open MPI nor PoCL is built for a sanitizer, which would take their threads' orderings for races, and what
# they keep to the end for leaks. Every access by Ceria's own code is still checked.
export TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1
declare -ra tests=(random_graphs.c random_regions.c readers.c posts.c threads.c nesting.c keeping.c queued_failures.c
    versions.c ownership.c cohorts.c)
declare -r runtime=$build/test/runtime

"$runtime" --backend gpu "${tests[@]}"
"$runtime" --backend any "${tests[@]}" sharing.c
export ASAN_OPTIONS=detect_leaks=0
CERIA_PLACEMENT=scatter launch memory 2 "$runtime" --backend mpi:2 "${tests[@]}" reductions.c </dev/null
CERIA_SERVE=gpu launch memory 2 "$runtime" --backend mpi:1 random_graphs.c readers.c </dev/null
