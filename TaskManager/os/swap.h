/* Lets several calls take turns on one stretch of the thread's own stack. No other stack is involved, so an
 * exception or a longjmp leaves them as it leaves any call. */
#ifndef OS_SWAP_H
#define OS_SWAP_H

#include <ceria/task.h>

/* Pushes the registers that a call preserves, and calls swap_out with the stack pointer. It then moves that
 * to where swap_out says, and calls swap_in, which puts back what another call had above it. That call
 * returns. */
void swap_stacks(ce_items_ *items, int site);

char *swap_out(ce_items_ *items, int site, char *top);
void swap_in(ce_items_ *items);

#endif
