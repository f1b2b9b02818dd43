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

# The compiler is asked which types a body writes, and only the answer brings in these forms.
cat >forms.c <<'END'
#include <ceria/task.h>
#define IN(T) (*(const T *)ce_get_input(s, rbuf, 0))
static int widen(SchedTask *s, void *rbuf, void *wbuf) { return *(double *)ce_get_output(s, wbuf, 0) = IN(float), 0; }
CE_DEFINE_TASK(widen);
static int bytes(SchedTask *s, void *rbuf, void *wbuf) { return *(uint8_t *)ce_get_output(s, wbuf, 0) += IN(uint8_t), 0; }
CE_DEFINE_TASK(bytes);
END
for compiler in gcc clang; do
    command -v "$compiler" >/dev/null || { echo "skipped: $compiler is not installed" && continue; }
    "$compiler" -O2 -I"$top/include" -S forms.c
    grep -Eq 'cvtps2pd\s+-?[0-9]*\(.*%ymm|cvtps2pd\s+%ymm.*%zmm' forms.s || fail "$compiler widens no vector of floats"
    grep -q 'paddb.*%zmm' forms.s || fail "$compiler adds no vector of bytes"
done

# The loops for scalars are compiled for a body that reads arrays too, and must not add warnings to it.
cat >stencil.c <<'END'
#include <ceria/task.h>
static int stencil(SchedTask *s, void *rbuf, void *wbuf) {
    const float *line = ce_get_input(s, rbuf, 0), *table = ce_get_input(s, rbuf, 1);
    return *(float *)ce_get_output(s, wbuf, 0) = line[-1] + table[9] + table[100], 0;
}
CE_DEFINE_TASK(stencil);
END
gcc -O2 -Wall -Wextra -Werror -I"$top/include" -S stencil.c
