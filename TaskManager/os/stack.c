#include "os/stack.h"

#include "os/error.h"
#include "os/sanitizer.h"
#include "tuning.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Calls `function` with the stack pointer at `top`. */
void stack_switch(void *argument, void (*function)(void *argument), char *top);

/* clang-format off */
#if defined(__x86_64__)
#define STACK_SWITCH                                                                                         \
    "endbr64\n"                                                                                              \
    "push %rbp\n"                                                                                            \
    ".cfi_def_cfa_offset 16\n"                                                                               \
    ".cfi_offset %rbp, -16\n"                                                                                \
    "mov %rsp, %rbp\n"                                                                                       \
    ".cfi_def_cfa_register %rbp\n"                                                                           \
    "mov %rdx, %rsp\n"                                                                                       \
    "call *%rsi\n"                                                                                           \
    "leave\n"                                                                                                \
    ".cfi_def_cfa %rsp, 8\n"                                                                                 \
    "ret\n"
#elif defined(__aarch64__)
#define STACK_SWITCH                                                                                         \
    "hint 34\n" /* bti c */                                                                                  \
    "stp x29, x30, [sp, -16]!\n"                                                                             \
    "mov x29, sp\n"                                                                                          \
    ".cfi_def_cfa x29, 16\n"                                                                                 \
    ".cfi_offset x29, -16\n"                                                                                 \
    ".cfi_offset x30, -8\n"                                                                                  \
    "mov sp, x2\n"                                                                                           \
    "blr x1\n"                                                                                               \
    "mov sp, x29\n"                                                                                          \
    "ldp x29, x30, [sp], 16\n"                                                                               \
    ".cfi_def_cfa sp, 0\n"                                                                                   \
    "ret\n"
#else
#error "stack_switch is written for x86-64 and aarch64"
#endif
/* clang-format on */

__asm__(".pushsection .text\n"
        ".globl stack_switch\n"
        ".hidden stack_switch\n"
        ".type stack_switch, %function\n"
        ".p2align 4\n"
        "stack_switch:\n"
        ".cfi_startproc\n" STACK_SWITCH ".cfi_endproc\n"
        ".size stack_switch, . - stack_switch\n"
        ".popsection");

_Thread_local uintptr_t stack_floor = UINTPTR_MAX;

/* The one that the thread is on; without bytes if the system does not tell. */
static _Thread_local struct stack current;
static _Thread_local bool has_asked;

/* Of all the added stacks that threads are on. */
static atomic_size_t bytes_in_use;

bool stack_map(struct stack *stack, size_t bytes) {
    char *start =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return false;
    madvise(start, bytes, MADV_NOHUGEPAGE); /* or the first touch would take megabytes */
    *stack = (struct stack){start, bytes};
    return true;
}

void stack_unmap(struct stack *stack) {
    if (stack->start)
        munmap(stack->start, stack->bytes);
    *stack = (struct stack){0};
}

RARE static void find_own_stack(void) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *start = NULL;
        pthread_attr_getstack(&attributes, &start, &current.bytes);
        current.start = start;
        pthread_attr_destroy(&attributes);
    }
    has_asked = true;
}

static bool is_on_current(void) {
    if (UNLIKELY(!has_asked))
        find_own_stack();
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)current.start < current.bytes;
}

bool stack_is_threads_own(void) {
    return is_on_current() || current.bytes == 0;
}

static uintptr_t floor_of(struct stack stack) {
    size_t usable = stack.bytes < UNLIMITED_STACK_BYTES ? stack.bytes : UNLIMITED_STACK_BYTES;
    return (uintptr_t)stack.start + stack.bytes - usable / 2;
}

bool stack_is_low(void) {
    if (stack_floor == UINTPTR_MAX)
        stack_floor = (uintptr_t)__builtin_frame_address(0) - UNCHECKED_STACK_BYTES;
    if (stack_is_above_floor() || !is_on_current())
        return false;
    stack_floor = floor_of(current);
    return !stack_is_above_floor();
}

size_t stack_usual_bytes(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur < WORKER_STACK_BYTES)
        return WORKER_STACK_BYTES;
    return limit.rlim_cur == RLIM_INFINITY ? UNLIMITED_STACK_BYTES : limit.rlim_cur;
}

/* The system promises memory that it lacks, so endless nesting has to be stopped before the system stops it.
 */
static bool map_guarded(struct stack *stack) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (bytes_in_use / page >= (size_t)sysconf(_SC_PHYS_PAGES) / STACKS_MEMORY_DIVISOR ||
        !(stack_map(stack, stack_usual_bytes() / page * page) || stack_map(stack, WORKER_STACK_BYTES)))
        return false;
    mprotect(stack->start, page, PROT_NONE); /* an overflow should fault */
    return true;
}

struct call {
    void (*function)(void *argument);
    void *argument;
};

static void call_on_stack(void *argument) {
    const struct call *call = argument;
    const void *outer = NULL;
    size_t outer_bytes = 0;
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, &outer, &outer_bytes);
    call->function(call->argument);
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(NULL, outer, outer_bytes);
}

bool stack_call(struct stack *spare, void (*function)(void *argument), void *argument) {
    struct stack stack = *spare, outer = current;
    if (!stack.start && !map_guarded(&stack))
        return false;
    *spare = (struct stack){0};
    current = stack;
    stack_floor = floor_of(stack);
    bytes_in_use += stack.bytes;
    void *fake_stack = NULL;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&fake_stack, stack.start, stack.bytes);
    stack_switch(&(struct call){function, argument}, call_on_stack, stack.start + stack.bytes);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
    bytes_in_use -= stack.bytes;
    current = outer;
    stack_floor = floor_of(outer);
    stack_unmap(spare);
    *spare = stack;
    return true;
}
