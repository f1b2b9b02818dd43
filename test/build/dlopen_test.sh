#!/usr/bin/env bash
# The shared library works under dlopen, even after other libraries have taken most of the thread-local storage
# that the C library sets aside for latecomers, which is about 1,600 bytes.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/common.sh"

compile() {
    "${CC:-cc}" ${SANITIZE:+"-fsanitize=$SANITIZE"} "$@"
}

cd "$scratch"
compile -shared -fPIC -ftls-model=initial-exec -x c - -o hog.so <<<'_Thread_local char hog[1024]; char *use(void) { return hog; }'
compile -shared -fPIC -Dmain=plug_in_main -I"$top/include" "$top"/tools/starter/*.c \
    -L"$build/lib" -Wl,-rpath,"$build/lib" -lceria -lm -o plug_in.so
compile -pthread "$top/test/build/loader.c" -ldl -o loader

for backend in "${backends[@]}"; do
    [[ $(CERIA_BACKEND=$backend ./loader ./hog.so ./plug_in.so; echo $?) == $'1 2 3 4\n1 2 3 4\n0' ]] ||
        fail "the plug-in is wrong on $backend"
done
[[ $(CERIA_BACKEND=abacus ./loader ./hog.so ./plug_in.so 2>&1; echo $?) == *abacus*abacus*$'\n1' ]] ||
    fail 'an error did not reach the plug-in'
