#!/usr/bin/env bash
# The checks of entries and the conversions of parameters leave a portable task's loop to the vectoriser.
# shellcheck source=test/guest/common.sh
source "$(dirname "$0")/common.sh"

if [[ $(uname -m) != x86_64 ]]; then
    echo 'skipped: it reads x86-64 assembly'
    exit
fi

cat >wide.c <<'END'
#include <ceria/task.h>
#define IN(i) (*(const float *)ce_get_input(s, rbuf, i))
static int wide(SchedTask *s, void *rbuf, void *wbuf) {
    *(float *)ce_get_output(s, wbuf, 0) = IN(0) / ce_get_param_float(s, 0) + IN(1) * IN(2) + IN(3) * IN(4);
    *(float *)ce_get_output(s, wbuf, 1) = IN(5) / ce_get_param_float(s, 7) + IN(6) * (float)ce_get_param(s, 1);
    return 0;
}
CE_DEFINE_TASK(wide);
END
gcc -O2 -I"$top/include" -S wide.c
for register in xmm ymm zmm; do
    grep -q "divps.*%$register" wide.s || fail "no loop divides whole $register registers"
done
