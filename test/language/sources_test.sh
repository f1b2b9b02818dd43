#!/usr/bin/env bash
# The device gets the program that the C compiler saw, or an error with the name at fault and the remedy.
# shellcheck source=test/language/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=test/language/probes.sh
source "$top/test/language/probes.sh"

# Usage: refused PATTERN EXPRESSION LINE...
refused() {
    write_task task.c "${@:2}"
    will_build_and_give "*$1*" -DSCALE=10 task.c
}

refused 'task.c:2:*CE_TASK_MACRO(SCALE)' SCALE '#ifndef SCALE' '#define SCALE 2' '#endif'
refused 'task.c:4:*CE_TASK_MACRO(SCALE)' 1 '#define BIG (SCALE > 5)' '#if !CE_HAS_DOUBLE' '#elif BIG' '#endif'
refused "'SCALE'*CE_TASK_MACRO" SCALE
refused 'task.c:2:*long double' '0.5L + (long double)1'
refused 'odd is recursive' 'odd(5)' 'static int even(int n);' 'static int odd(int n) { return n && even(n - 1); }' \
    'static int even(int n) { return !n || odd(n - 1); }'
refused 'int32_t and uint32_t' 'ce_atomic_max(out, 1)'
refused 'task.c:2:*__has_include' 1 '#if __has_include("task.c")' '#endif'
refused 'task.c:3:*not a macro' 1 '#define HEADER <stddef.h>' '#include HEADER'
refused cl_khr_int64_base_atomics 'ce_atomic_add(out, 1)' '#ifdef CE_GPU_CODE' \
    '#undef CERIA_DETAIL_ATOMICS_H' '#undef cl_khr_int64_base_atomics' '#define ce_add_ add_again' \
    '#define ce_atomic_addend_ addend_again' '#include <ceria/detail/atomics.h>' '#endif'

# Two headers of one name, and one with the name of C's own.
write p/config.h '#pragma once' 'CE_TASK_HEADER;' '#define P 100'
write p/math.h '#ifndef P_MATH_H' '#define P_MATH_H 1' 'CE_TASK_HEADER;' '#include "../p/config.h"' '#endif'
write q/config.h '#ifndef Q_H' '#define Q_H' 'CE_TASK_HEADER;' '#define Q 9' '#endif'
write_task task.c 'P + Q' '#include "p/config.h"' '#include "q/config.h"' '#include "config.h"'
will_build_and_give '*task.c:4:*p/config.h*q/config.h*path*' -Iq task.c

# All this is fine, and one kernel checks it.
write_task task.c 'P + Q + SCALE + FIRST(LIST) + (WIDE * WIDE >> 60) + sizeof TEXT + CHOSEN' \
    '#undef P' 'CE_TASK_MACRO(SCALE); CE_TASK_MACRO(ABSENT); CE_TASK_MACRO(LIST); CE_TASK_MACRO(WIDE); CE_TASK_MACRO(TEXT);' \
    '#include <math.h>' '#ifdef P' '#error "that was not the header of C"' '#endif' \
    'static inline int for_cpus(int n) { return n ? for_cpus(n - 1) : 0; }' \
    '#include "p/math.h"' '#include "config.h"' \
    '#ifndef SCALE' '#define SCALE 2' '#endif' \
    '#ifndef FIRST' '#define FIRST(list) FIRST_OF(list)' '#endif' '#define FIRST_OF(a, b) a' \
    '#if !defined(CE_GPU_CODE) && defined(DEBUG)' '#ifdef VERBOSE' '#endif' 'long double unused = 1.0L;' '#endif' \
    '#if defined(ABSENT) || defined(__NO_SUCH_TARGET__)' '#elif SCALE == 10' '#define CHOSEN 20000' \
    '#elif NEVER_REACHED' '#endif'
will_build_and_give 21139 -Iq -DSCALE=10 -DLIST=1000,2 -DWIDE=0x1FFFFFFFFULL '-DTEXT="a\"b\n"' task.c

check_probes
