/* More stack for a thread that nests deeply: it goes on with a new one once it has used half of its own. So
 * each call that was checked has the other half for its own frames. */
#ifndef OS_STACK_H
#define OS_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Memory that takes up room only where it is touched. Zeroed, there is none. */
struct stack {
    char *start;
    size_t bytes;
};

/* False if memory runs out. */
bool stack_map(struct stack *stack, size_t bytes);
void stack_unmap(struct stack *stack);

/* The thread's frames above this address have room. stack_is_low may lower it. */
extern _Thread_local uintptr_t stack_floor __attribute__((tls_model("initial-exec")));

static inline bool stack_is_above_floor(void) {
    return (uintptr_t)__builtin_frame_address(0) >= stack_floor;
}

/* Whether the caller should go on with a new stack. Never on one that the system does not know, such as a
 * coroutine's. */
bool stack_is_low(void);

/* Calls `function` on a new stack, and nothing may unwind out of it. `spare` keeps one stack between
 * calls. False, without a call, if memory runs out. */
bool stack_call(struct stack *spare, void (*function)(void *argument), void *argument);

/* The stack that `ulimit -s` asks for, within the bounds of tuning.h. */
size_t stack_usual_bytes(void);

bool stack_is_threads_own(void);

#endif
