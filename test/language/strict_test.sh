#!/usr/bin/env bash
# The headers that every kernel includes use no extension of Clang's preprocessor. PoCL accepts those, such as
# variadic macros, and NVIDIA's compiler refuses them.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

if ! command -v clang >/dev/null; then
    echo 'skipped: clang is not installed'
    exit
fi

preprocess() {
    clang -x cl -cl-std=CL1.2 -pedantic-errors -Wno-keyword-macro -DCE_GPU_CODE -I"$top/include" \
        -E -o "$scratch/text" "$@" 2>"$scratch/log"
}

echo '#include <ceria/task.h>' >"$scratch/plain.cl"
preprocess "$scratch/plain.cl" || fail "$(<"$scratch/log")"
grep -q ce_get_input "$scratch/text" || fail 'the headers gave no text'

echo '#define ALL(...) __VA_ARGS__' >"$scratch/variadic.cl"
if preprocess "$scratch/variadic.cl"; then fail 'this Clang does not object to a variadic macro'; fi
