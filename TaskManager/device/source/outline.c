#include "device/source/outline.h"

static void note_call(struct outline *outline, struct token caller, struct token callee) {
    for (int i = outline->call_count - 1; i >= 0 && outline->calls[i].caller.start == caller.start; i--)
        if (token_equals(outline->calls[i].callee, callee))
            return;
    if (outline->call_count < MAX_CALLS)
        outline->calls[outline->call_count++] = (struct call){caller, callee, false, false};
}

/* Whether this word at file scope is being declared. A prototype does not count, as it may be of C's own. */
static bool is_declared(struct token word) {
    struct token at = token_next_in_text(word);
    if (!token_is(at, "("))
        return token_is_among(at, "; = [ , } __attribute__");
    for (int depth = 1; depth > 0 && at.kind != TOKEN_END;) {
        at = token_next_in_text(at);
        depth += token_is(at, "(") - token_is(at, ")");
    }
    return token_is(token_next_in_text(at), "{");
}

bool outline_read(struct outline *outline, struct token token, enum side side) {
    struct nesting *nesting = &outline->nesting;
    nesting->braces += token_is(token, "{") - token_is(token, "}");
    nesting->parentheses += token_is(token, "(") - token_is(token, ")");
    if (nesting->braces == 0 && token_is_among(token, "enum } ; ("))
        nesting->is_in_enum = token_is(token, "enum");
    if (nesting->braces == 0 && token_is(token, "}"))
        nesting->function = token_at("");
    if (side == SIDE_BOTH && nesting->braces > 0 && nesting->function.length > 0 &&
        token.kind == TOKEN_WORD && token_is(token_next_in_text(token), "("))
        note_call(outline, nesting->function, token);
    bool is_at_file_scope = nesting->parentheses == 0 && (nesting->braces == 0 || nesting->is_in_enum);
    if (token.kind != TOKEN_WORD || !is_at_file_scope || !is_declared(token))
        return false;
    if (token_is(token_next_in_text(token), "("))
        nesting->function = token;
    return true;
}

struct token outline_find_recursion(struct outline *outline, struct token function) {
    struct token found = token_at("");
    for (struct call *call = outline->calls; call < outline->calls + outline->call_count && found.length == 0;
         call++) {
        if (!token_equals(call->caller, function))
            continue;
        if (call->is_open)
            return function;
        if (!call->is_followed) {
            call->is_followed = call->is_open = true;
            found = outline_find_recursion(outline, call->callee);
            call->is_open = false;
        }
    }
    return found;
}
