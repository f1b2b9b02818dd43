# shellcheck shell=bash disable=SC2154
# Builds libraries with one task each, and checks what they give. For use after common.sh.

"${CC:-cc}" "$include" "$top/test/language/probe.c" "${libraries[@]}" -ldl -o probe

# Usage: write FILE LINE...
write() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' '#include <ceria/task.h>' "${@:2}" >"$1"
}

# Usage: body EXPRESSION
body() {
    echo 'static int probe(SchedTask *s, void *rbuf, void *wbuf) {' \
        "CE_GLOBAL int64_t *out = (CE_GLOBAL int64_t *)ce_get_output(s, wbuf, 0); *out = $1; return 0; }"
}

# Usage: write_task FILE EXPRESSION LINE...
write_task() {
    write "$1" "${@:3}" "$(body "$2")" 'CE_DEFINE_TASK(probe);'
}

probes=() patterns=()

# Usage: will_give PATTERN LIBRARY
will_give() {
    patterns+=("$1")
    probes+=("$(realpath "$2")")
}

# Usage: will_build_and_give PATTERN COMPILER_ARGUMENT...
will_build_and_give() {
    "${compiler:-${CC:-cc}}" -shared -fPIC "$include" "${@:2}" -o "$scratch/${#probes[@]}.so"
    will_give "$1" "$scratch/${#probes[@]}.so"
}

# All run in one process, since OpenCL is slow to start.
check_probes() {
    local i results
    "$scratch/probe" gpu "${probes[@]}" >"$scratch/results" 2>"$scratch/log" || fail "$(<"$scratch/log")"
    mapfile -t results <"$scratch/results"
    for i in "${!probes[@]}"; do
        # shellcheck disable=SC2053
        [[ ${results[i]} == ${patterns[i]} ]] || fail "probe $i gave '${results[i]}', not '${patterns[i]}'"
    done
    probes=() patterns=()
}
