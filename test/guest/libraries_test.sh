#!/usr/bin/env bash
# Tasks in plug-ins that come and go, in libraries with one task name, and in static libraries.
# shellcheck source=test/guest/common.sh
source "$(dirname "$0")/common.sh"

# Usage: write_body FILE NAME VALUE DEFINITION. A negative value fails the task.
write_body() {
    cat >"$1" <<END
#include <ceria/task.h>
static int $2(SchedTask *s, void *rbuf, void *wbuf) {
    *(CE_GLOBAL int32_t *)ce_get_output(s, wbuf, 0) = $3;
    return $3 < 0;
}
$4;
END
}

# Usage: write_getter FILE FUNCTION TASK
write_getter() {
    cat >"$1" <<END
#include <ceria/ceria.h>
CE_EXTERN_TASK($3);
const ce_definition *$2(void) { return CE_TASK($3); }
END
}

# Usage: make_library NAME FUNCTION TASK VALUE [FILE...]
make_library() {
    write_body "$1.c" "$3" "$4" "CE_DEFINE_TASK($3)"
    write_getter "$1_getter.c" "$2" "$3"
    compile -shared -fPIC "$1.c" "$1_getter.c" "${@:5}" -o "lib$1.so"
}

# Usage: expect_output PATTERN COMMAND...
expect_output() {
    local output
    output=$("${@:2}" 2>&1) || fail "'${*:2}' on $CERIA_BACKEND failed: $output"
    # shellcheck disable=SC2053
    [[ $output == $1 ]] || fail "'${*:2}' on $CERIA_BACKEND printed: $output"
}

make_library one task_of one 1
make_library two task_of two 2
make_library bad task_of bad -3
write_body version.c fast 5 'CE_DEFINE_CPU_VERSION(filter, fast)'
make_library left left filter 3
make_library right right filter 4 version.c
link_program -D_GNU_SOURCE "$here/host.c" -o host -Wl,--no-as-needed -L. -Wl,-rpath,"$scratch" -lleft -lright

# The program itself names a task of a shared library, and finds a version in a static one.
write_getter getter.c own filter
link_program -D_GNU_SOURCE -rdynamic "$here/host.c" getter.c -o shared_host -L. -Wl,-rpath,"$scratch" -lleft
compile -c left.c version.c
ar rcs libstatic.a version.o left.o
link_program -D_GNU_SOURCE -rdynamic "$here/host.c" getter.c libstatic.a -o static_host

for CERIA_BACKEND in "${backends[@]}"; do
    export CERIA_BACKEND
    [[ $CERIA_BACKEND != mpi ]] || continue
    right=5 static=5
    [[ $CERIA_BACKEND != gpu ]] || right=4 static=3
    expect_output "1 2 -1 (task 'bad' failed*) 1 " env CERIA_TRACE=trace.json ./host ./lib{one,two,bad,one}.so
    [[ $(jq -c '[.traceEvents[] | select(.cat == "spawn").name]' trace.json) == '["one","two","bad","one"]' ]] ||
        fail "the trace on $CERIA_BACKEND has other names"
    expect_output "3 $right " ./host left right
    expect_output '3 ' ./shared_host own
    expect_output "$static " ./static_host own
done
