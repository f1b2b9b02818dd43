/* Follows a text's definitions and calls, to find recursion. A GPU does not allow that, but compilers let it
 * through and some drivers crash on it. */
#ifndef DEVICE_SOURCE_OUTLINE_H
#define DEVICE_SOURCE_OUTLINE_H

#include "device/source/conditions.h"

/* Where the survey is in the nesting of the code. Each branch of an #if starts from the same place. */
struct nesting {
    int braces, parentheses;
    bool is_in_enum;
    struct token function; /* empty outside one */
};

/* Calls after so many different ones are not followed. */
enum { MAX_CALLS = 1024 };

/* It starts as zeros. */
struct outline {
    struct nesting nesting;
    struct call {
        struct token caller, callee;
        bool is_followed, is_open;
    } calls[MAX_CALLS]; /* in the code that the C compiler reads too */
    int call_count;
};

/* Takes the next token of the code. True if it is a name that is being defined at file scope. */
bool outline_read(struct outline *outline, struct token token, enum side side);

/* A function that `function` leads to, and that leads to itself; or an empty token. It can be asked once. */
struct token outline_find_recursion(struct outline *outline, struct token function);

#endif
