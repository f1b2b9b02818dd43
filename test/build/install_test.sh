#!/usr/bin/env bash
# An installed Ceria exports only ce_ names and builds its starter project, which needs no source to run.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=test/build/starter.sh
source "$top/test/build/starter.sh"

declare -r prefix="$scratch/my prefix" stage="$scratch/the stage"

# Usage: check_exports NM_ARGUMENT...
check_exports() {
    nm --extern-only --defined-only "$@" | awk 'NF == 3 { print $3 }' >"$scratch/symbols"
    grep -qx ce_open "$scratch/symbols" || fail "${*: -1} lacks ce_open"
    if grep -v '^ce_' "$scratch/symbols"; then fail "${*: -1} exports the names above"; fi
}

build_statically() {
    pkg-config --cflags --libs --static ceria | xargs "${CC:-cc}" -O3 main.c root.c -o roots
}

if make_in "$top" install BUILD="$1" PREFIX=relative 2>"$scratch/log"; then fail 'it took a relative prefix'; fi
grep -q absolute "$scratch/log" || fail "$(<"$scratch/log")"

make_in "$top" install BUILD="$1" PREFIX="$prefix"
check_exports "$prefix/lib/libceria.a"
check_exports --dynamic "$prefix/lib/libceria.so"

in_starter "$prefix" shared make
[[ $(ldd "$scratch/shared") == *"$prefix/lib/libceria.so."[0-9]* ]] || fail 'the shared library is not in use'
run_on_each_backend shared

rm "$prefix"/lib/libceria.so*
in_starter "$prefix" static build_statically
rm -r "$prefix"
run_on_each_backend static

umask 077
make_in "$top" install BUILD="$1" PREFIX="$prefix" DESTDIR="$stage"
[[ ! -e $prefix ]] || fail 'install wrote outside DESTDIR'
if grep -rlF "stage" "$stage$prefix"/lib/{pkgconfig,cmake}; then fail 'the files above mention DESTDIR'; fi
[[ -x $stage$prefix/bin/ceria && -f $stage$prefix/share/man/man1/ceria.1 ]] || fail 'the command is incomplete'
[[ -z $(find "$stage$prefix" ! -perm -o=r) ]] || fail 'other users cannot read all that is installed'
make_in "$top" uninstall BUILD="$1" PREFIX="$prefix" DESTDIR="$stage"
[[ -z $(find "$stage" ! -type d -o -iname 'ceria*') ]] || fail 'uninstall left files behind'
