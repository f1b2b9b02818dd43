#!/usr/bin/env bash
# An installed Ceria exports only ce_ names and builds a program in one line, which needs no source to run.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/common.sh"

declare -r prefix=$scratch/prefix stage=$scratch/stage
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

# Usage: check_exports NM_ARGUMENT...
check_exports() {
    nm --extern-only --defined-only "$@" | awk 'NF == 3 { print $3 }' >"$scratch/symbols"
    grep -qx ce_open "$scratch/symbols" || fail "${*: -1} lacks ce_open"
    if grep -v '^ce_' "$scratch/symbols"; then fail "${*: -1} exports the names above"; fi
}

# Usage: build_program NAME PKG_CONFIG_OPTION...
build_program() {
    cp -r "$top/test/build/program" "$scratch/sources"
    # shellcheck disable=SC2046
    (cd "$scratch/sources" && "${CC:-cc}" -O3 main.c root.c $(pkg-config "${@:2}" ceria) -o "../$1")
    rm -r "$scratch/sources"
}

run_on_each_backend() {
    local backend
    for backend in "${backends[@]}"; do
        [[ $(cd / && CERIA_BACKEND=$backend "$scratch/$1") == "$backend: 1 2 3 4" ]] ||
            fail "the $1 program is wrong on $backend"
    done
}

make_in "$top" install BUILD="$1" PREFIX="$prefix"
check_exports "$prefix/lib/libceria.a"
check_exports --dynamic "$prefix/lib/libceria.so"

build_program shared --cflags --libs
[[ $(ldd "$scratch/shared") == *"$prefix/lib/libceria.so."* ]] || fail 'the shared library is not in use'
run_on_each_backend shared

rm "$prefix"/lib/libceria.so*
build_program static --cflags --libs --static
rm -r "$prefix"
run_on_each_backend static

make_in "$top" install BUILD="$1" PREFIX="$prefix" DESTDIR="$stage"
[[ ! -e $prefix ]] || fail 'install wrote outside DESTDIR'
grep -qx "prefix=$prefix" "$stage$prefix/lib/pkgconfig/ceria.pc" || fail 'ceria.pc has the wrong prefix'
make_in "$top" uninstall BUILD="$1" PREFIX="$prefix" DESTDIR="$stage"
[[ -z $(find "$stage" ! -type d) ]] || fail 'uninstall left files behind'
