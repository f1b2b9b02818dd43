#include "gpu/text/calls.h"

void calls_note(struct calls *calls, struct token caller, struct token callee) {
    for (int i = calls->count - 1; i >= 0 && calls->all[i].caller.start == caller.start; i--)
        if (token_equals(calls->all[i].callee, callee))
            return;
    if (calls->count < MAX_CALLS)
        calls->all[calls->count++] = (struct call){caller, callee, false, false};
}

struct token calls_find_recursion(struct calls *calls, struct token function) {
    struct token found = token_at("");
    for (struct call *call = calls->all; call < calls->all + calls->count && found.length == 0; call++) {
        if (!token_equals(call->caller, function))
            continue;
        if (call->is_open)
            return function;
        if (!call->is_followed) {
            call->is_followed = call->is_open = true;
            found = calls_find_recursion(calls, call->callee);
            call->is_open = false;
        }
    }
    return found;
}
