#!/usr/bin/env bash
# The sort example against qsort, on every backend.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/../build/common.sh"

declare -r sort=$build/bin/sort
"${CC:-cc}" -O2 -I"$top/example" -o "$scratch/serial" "$top/test/sort/serial.c" "$top/example/sort/keys.c"

# Usage: expect_sorted COUNT DISTRIBUTION SEED WORKERS BACKEND...
expect_sorted() {
    local expected got backend
    expected=$("$scratch/serial" "$1" "$2" "$3")
    for backend in "${@:5}"; do
        got=$("$sort" --count "$1" --distribution "$2" --seed "$3" --workers "$4" --backend "$backend" \
            2>"$scratch/error") || fail "${*:1:4} on $backend: $got $(<"$scratch/error")"
        [[ $got == "$expected" ]] || fail "${*:1:4} on $backend gave '$got', not '$expected'"
    done
}

# The sizes lie at the edges of a GPU's tile and of a CPU's. The last has more tiles than a group has items.
for count in 0 1 2 3968 3969 30000 30001 600011; do
    expect_sorted "$count" uniform "$count" 3 "${backends[@]}"
done
for distribution in sorted reversed few-valued skewed; do
    expect_sorted 100003 "$distribution" 7 2 "${backends[@]}"
done
expect_sorted 40000 skewed 8 17 "${backends[0]}"
if has_backend cell; then
    CERIA_STORE_KIB=16 expect_sorted 100003 skewed 9 6 cell
fi

[[ $("$scratch/serial" 9 uniform 1) != $("$scratch/serial" 9 uniform 2) ]] || fail 'the seed changes nothing'
for mistake in --count=-1 --count=2147483648 --seed=x --distribution=normal; do
    status=0
    "$sort" "$mistake" 2>"$scratch/error" || status=$?
    [[ $status == 2 && $(<"$scratch/error") == *"not '${mistake#*=}'"* ]] || fail "$mistake was not refused"
done
if "$sort" --count 1 >/dev/full 2>"$scratch/error"; then fail 'a full disk went unnoticed'; fi
