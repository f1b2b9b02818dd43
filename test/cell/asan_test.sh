#!/usr/bin/env bash
# AddressSanitizer in the user's program alone names the line that reads the target of a pending get.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

declare -r source=$top/test/cell/early_read.c library=$build/lib/libceria.a
unset CERIA_CHECK

skip() {
    echo "skipped: $*"
    exit 0
}

needed=$(nm --undefined-only "$library")
[[ $needed != *__tsan_init* ]] || skip 'the library is built for ThreadSanitizer'
flags=(-g -pthread -fsanitize=address)
[[ $needed != *__ubsan_* ]] || flags+=(-fsanitize=undefined)
echo 'int main(void) { return 0; }' >"$scratch/empty.c"
("${CC:-cc}" "${flags[@]}" -o "$scratch/empty" "$scratch/empty.c" && "$scratch/empty") 2>/dev/null ||
    skip 'AddressSanitizer does not work with this compiler'

libraries=(-lm)
if [[ $needed == *numa_* ]]; then libraries+=(-lnuma); fi
if has_backend gpu; then libraries+=(-lOpenCL); fi
"${CC:-cc}" "${flags[@]}" -I"$top/include" -o "$scratch/early_read" "$source" "$library" "${libraries[@]}"

line=$(grep -n 'the read \*/' "$source" | cut -d: -f1)
for backend in "${backends[@]}"; do
    # An OpenCL driver's own leaks would fail the clean run.
    [[ $backend != gpu && $backend != any ]] || continue
    export CERIA_BACKEND=$backend
    "$scratch/early_read" || fail "$backend: the read after the wait failed"
    if "$scratch/early_read" early 2>"$scratch/report"; then fail "$backend: the early read passed"; fi
    grep -A2 use-after-poison "$scratch/report" | grep -Eq "#0 .*early_read\.c:$line\b" ||
        fail "$backend: line $line is not named in: $(<"$scratch/report")"
done
