/* Finds recursion, which OpenCL C forbids, but which its compilers let through and some drivers crash on. */
#ifndef GPU_TEXT_CALLS_H
#define GPU_TEXT_CALLS_H

#include "text/tokens.h"

/* Calls after so many different ones are not followed. */
enum { MAX_CALLS = 1024 };

/* It starts as zeros. */
struct calls {
    struct call {
        struct token caller, callee;
        bool is_followed, is_open;
    } all[MAX_CALLS];
    int count;
};

void calls_note(struct calls *calls, struct token caller, struct token callee);

/* A function that `function` leads to, and that leads to itself; or an empty token. It can be asked once. */
struct token calls_find_recursion(struct calls *calls, struct token function);

#endif
