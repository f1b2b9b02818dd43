#!/usr/bin/env bash
# Generated expressions give the same integers on the GPU as on the PPE, and the same reals but for rounding.
# SEEDS="1 2 3" chooses them. An odd seed has the unsigned char of an aarch64 host.
# shellcheck source=test/language/common.sh
source "$(dirname "$0")/common.sh"

here=$top/test/language
"${CC:-cc}" "$include" "$here/generate.c" -o generate
"${CC:-cc}" "$include" -c "$here/compare.c"

for seed in ${SEEDS:-1}; do
    ./generate "$seed" >task.c
    char=-fsigned-char
    if ((seed % 2)); then char=-funsigned-char; fi
    # The traps would show undefined behaviour, which would be the generator's fault.
    "${CC:-cc}" -w "$char" -fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow \
        -fsanitize-undefined-trap-on-error "$include" -I"$here" -c task.c
    "${CC:-cc}" task.o compare.o "${libraries[@]}" -o compare
    ./compare >log 2>&1 || fail "seed $seed: $(<log) $(sed -n "$(grep -om1 '^[0-9]* ' log || echo 1)p" task.c)"
done
