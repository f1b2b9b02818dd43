#include "os/swap.h"

/* clang-format off */
#if defined(__x86_64__)
#define SWAP_STACKS                                                                                          \
    "endbr64\n"                                                                                              \
    ".irp r, rbp, rbx, r12, r13, r14, r15\n"                                                                 \
    "push %\\r\n"                                                                                            \
    ".cfi_adjust_cfa_offset 8\n"                                                                             \
    ".cfi_rel_offset %\\r, 0\n"                                                                              \
    ".endr\n"                                                                                                \
    "sub $8, %rsp\n" /* for alignment */                                                                     \
    ".cfi_adjust_cfa_offset 8\n"                                                                             \
    "mov %rdi, %rbx\n"                                                                                       \
    "mov %rsp, %rdx\n"                                                                                       \
    "call swap_out\n"                                                                                        \
    "mov %rax, %rsp\n"                                                                                       \
    "mov %rbx, %rdi\n"                                                                                       \
    "call swap_in\n"                                                                                         \
    "add $8, %rsp\n"                                                                                         \
    ".cfi_adjust_cfa_offset -8\n"                                                                            \
    ".irp r, r15, r14, r13, r12, rbx, rbp\n"                                                                 \
    "pop %\\r\n"                                                                                             \
    ".cfi_adjust_cfa_offset -8\n"                                                                            \
    ".endr\n"                                                                                                \
    "ret\n"
#elif defined(__aarch64__)
#define FOR_EACH_PAIR(move)                                                                                  \
    move " x29, x30, [sp]\n"                                                                                 \
    move " x19, x20, [sp, 16]\n"                                                                             \
    move " x21, x22, [sp, 32]\n"                                                                             \
    move " x23, x24, [sp, 48]\n"                                                                             \
    move " x25, x26, [sp, 64]\n"                                                                             \
    move " x27, x28, [sp, 80]\n"                                                                             \
    move " d8, d9, [sp, 96]\n"                                                                               \
    move " d10, d11, [sp, 112]\n"                                                                            \
    move " d12, d13, [sp, 128]\n"                                                                            \
    move " d14, d15, [sp, 144]\n"
#define SWAP_STACKS                                                                                          \
    "hint 34\n" /* bti c */                                                                                  \
    "sub sp, sp, 160\n"                                                                                      \
    ".cfi_def_cfa_offset 160\n"                                                                              \
    FOR_EACH_PAIR("stp")                                                                                     \
    ".cfi_rel_offset x29, 0\n"                                                                               \
    ".cfi_rel_offset x30, 8\n"                                                                               \
    "mov x19, x0\n"                                                                                          \
    "mov x2, sp\n"                                                                                           \
    "bl swap_out\n"                                                                                          \
    "mov sp, x0\n"                                                                                           \
    "mov x0, x19\n"                                                                                          \
    "bl swap_in\n"                                                                                           \
    FOR_EACH_PAIR("ldp")                                                                                     \
    "add sp, sp, 160\n"                                                                                      \
    ".cfi_def_cfa_offset 0\n"                                                                                \
    "ret\n"
#else
#error "swap_stacks is written for x86-64 and aarch64"
#endif
/* clang-format on */

__asm__(".pushsection .text\n"
        ".globl swap_stacks\n"
        ".hidden swap_stacks\n"
        ".type swap_stacks, %function\n"
        ".p2align 4\n"
        "swap_stacks:\n"
        ".cfi_startproc\n" SWAP_STACKS ".cfi_endproc\n"
        ".size swap_stacks, . - swap_stacks\n"
        ".popsection");
