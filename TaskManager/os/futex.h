#ifndef OS_FUTEX_H
#define OS_FUTEX_H

#include <stdatomic.h>
#include <stdint.h>

#define NO_DEADLINE INT64_MAX

/* Sleeps while *word is `value`, until `deadline` on clock_ns at the latest. May return early. */
void futex_wait(_Atomic uint32_t *word, uint32_t value, int64_t deadline);
void futex_wake(_Atomic uint32_t *word);

#endif
