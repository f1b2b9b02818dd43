#include "device/source/conditions.h"

#include "text/embedded.h"

static const char device_marks[] = "CE_GPU_CODE __OPENCL_VERSION__ __OPENCL_C_VERSION__";

/* Moves past `!defined(NAME)` or a part of that form, and returns the name. */
static struct token take_test(struct token *at, bool *is_negated) {
    *is_negated = token_is(*at, "!");
    if (*is_negated)
        *at = token_next(*at);
    if (token_is(*at, "defined"))
        *at = token_next(*at);
    bool is_enclosed = token_is(*at, "(") && token_is(token_next(token_next(*at)), ")");
    struct token name = is_enclosed ? token_next(*at) : *at;
    if (!token_is(name, "("))
        *at = is_enclosed ? token_next(token_next(name)) : token_next(name);
    return name;
}

static bool ends_operand(struct token token) {
    return token_ends_line(token) || token_is_among(token, "&& || ?");
}

static struct token end_of_operand(struct token at) {
    for (int depth = 0; !token_ends_line(at) && (depth > 0 || !ends_operand(at)); at = token_next(at))
        depth += token_is(at, "(") - token_is(at, ")");
    return at;
}

/* It understands a test of who is compiling, alone or in a chain of && or of ||. */
static struct sides sides_of(struct token directive) {
    bool needs_all = false, needs_any = false, holds_on_device = false, holds_on_host = false;
    bool fails_on_device = false;
    for (struct token at = token_next(directive); !token_ends_line(at); at = token_next(at)) {
        bool is_negated = false;
        struct token name = take_test(&at, &is_negated);
        is_negated ^= token_is(directive, "ifndef");
        if (ends_operand(at) && token_is_among(name, device_marks)) {
            holds_on_device |= !is_negated;
            holds_on_host |= is_negated;
        }
        fails_on_device |= ends_operand(at) && !is_negated && token_is_among(name, "__cplusplus 0");
        at = end_of_operand(at);
        needs_all |= token_is_among(at, "&& ?");
        needs_any |= token_is_among(at, "|| ?");
    }
    struct sides sides = {SIDE_BOTH, SIDE_BOTH};
    if (!needs_any)
        sides.then = holds_on_host || fails_on_device ? SIDE_HOST : holds_on_device ? SIDE_DEVICE : SIDE_BOTH;
    if (!needs_all)
        sides.otherwise = holds_on_device ? SIDE_HOST : holds_on_host ? SIDE_DEVICE : SIDE_BOTH;
    return sides;
}

static enum side within(enum side outer, enum side inner) {
    return outer == SIDE_HOST || inner == SIDE_BOTH ? outer : inner;
}

struct sides condition_sides(struct token directive, enum side outer) {
    struct sides sides = sides_of(directive);
    return (struct sides){within(outer, sides.then), within(outer, sides.otherwise)};
}

/* Whether this tests for a macro that its own branch defines, and that is no default for a -D to replace:
 * an include guard, or a macro with parameters. */
static bool is_guard(struct token directive) {
    struct token at = token_next(directive);
    bool is_negated = false, is_empty = false, is_one = false;
    struct token name = take_test(&at, &is_negated);
    if (is_negated == token_is(directive, "ifndef") || !token_ends_line(at))
        return false;
    int lines = 0, depth = 0;
    for (const char *line = line_after(at.start); *line; line = line_after(line)) {
        struct token inner = line_directive(line), macro = token_next(inner), value = token_next(macro);
        if (depth == 0 && token_is_among(inner, "else elif"))
            return false;
        if (depth == 0 && token_is(inner, "endif"))
            return lines > 1 && (is_empty || (is_one && token_next_in_text(inner).kind == TOKEN_END));
        if (depth == 0 && token_is(inner, "define") && token_equals(macro, name)) {
            if (macro.start[macro.length] == '(')
                return true;
            is_empty = token_ends_line(value);
            is_one = token_is(value, "1");
        }
        depth += token_is_among(inner, "if ifdef ifndef") - token_is(inner, "endif");
        lines += !token_ends_line(token_first(line));
    }
    return false;
}

/* The names of the compilers, of OpenCL and of Ceria tell the sides apart on purpose. */
static bool is_reserved(struct token name) {
    const char *start = name.start;
    return (start[0] == '_' && (start[1] == '_' || (start[1] >= 'A' && start[1] <= 'Z'))) ||
           token_starts_with(name, "CE_ CERIA_ cl_ CL_ CLK_ FP_FAST_") ||
           token_is_among(name, "defined true false");
}

/* Macros that name one another are followed so far, and no further. */
enum { MAX_DEFINITIONS = 200 };

struct checking {
    FILE *text;
    const char *sources, *path;
    int line, definitions;
};

static void write_error_start(const struct checking *checking) {
    fprintf(checking->text, "#line %d \"%s\"\n#error ", checking->line, checking->path);
}

static bool is_parameter(struct token word, struct token parameters) {
    for (struct token at = parameters; !token_ends_line(at) && !token_is(at, ")"); at = token_next(at))
        if (token_equals(at, word))
            return true;
    return false;
}

static struct token end_of_parentheses(struct token at) {
    for (int depth = 0; !token_ends_line(at); at = token_next(at)) {
        depth += token_is(at, "(") - token_is(at, ")");
        if (depth == 0)
            break;
    }
    return at;
}

static void check_words(struct checking *checking, struct token first, struct token parameters, bool expands);

/* An #if also tests the macros that the value of `name` mentions. */
static void check_definitions(struct checking *checking, struct token name) {
    FOR_EACH_RECORD (file, checking->sources) {
        for (const char *line = embedded_text(file); *line; line = line_after(line)) {
            struct token directive = line_directive(line), macro = token_next(directive);
            if (!token_is(directive, "define") || !token_equals(macro, name) ||
                checking->definitions++ >= MAX_DEFINITIONS)
                continue;
            bool has_parameters = macro.start[macro.length] == '(';
            fprintf(checking->text, "#ifdef %.*s\n", SPELLED(name));
            check_words(checking, token_next(macro), has_parameters ? token_next(macro) : token_at(""), true);
            fputs("#endif\n", checking->text);
        }
    }
}

static void check_name(const struct checking *checking, struct token name) {
    fprintf(checking->text, "#if !defined(%.*s) && !defined(CE_SETTLED_%.*s)\n", SPELLED(name),
            SPELLED(name));
    write_error_start(checking);
    fprintf(checking->text,
            "\"a GPU cannot tell if the C compiler had the macro %.*s: put CE_TASK_MACRO(%.*s); after "
            "#include <ceria/task.h>\"\n#endif\n",
            SPELLED(name), SPELLED(name));
}

static void check_words(struct checking *checking, struct token first, struct token parameters,
                        bool expands) {
    bool follows_defined = false, follows_paste = false;
    for (struct token at = first; !token_ends_line(at); at = token_next(at)) {
        struct token next = token_next(at);
        if (token_is(at, "__has_include") && token_next(next).kind == TOKEN_QUOTED) {
            write_error_start(checking);
            fputs("\"__has_include sees no files on a GPU: put it inside #ifndef CE_GPU_CODE\"\n",
                  checking->text);
        } else if (token_starts_with(at, "__") && token_is(next, "(")) {
            at = end_of_parentheses(next); /* as in __has_builtin(name) */
        } else if (at.kind == TOKEN_WORD && !is_reserved(at) && !is_parameter(at, parameters) &&
                   !follows_paste && !token_is(next, "##")) {
            check_name(checking, at);
            if (expands && !follows_defined)
                check_definitions(checking, at);
        }
        follows_defined = token_is(at, "defined") || (follows_defined && token_is(at, "("));
        follows_paste = token_is(at, "##");
    }
}

void condition_write_checks(FILE *text, const char *sources, struct token directive, int line,
                            const char *path) {
    struct sides sides = sides_of(directive);
    if (sides.then != SIDE_HOST && sides.otherwise != SIDE_HOST && !is_guard(directive))
        check_words(&(struct checking){text, sources, path, line, 0}, token_next(directive), token_at(""),
                    token_is_among(directive, "if elif"));
}

void condition_write_settled(FILE *text, struct token name) {
    if (name.kind == TOKEN_WORD)
        fprintf(text, "#define CE_SETTLED_%.*s\n", SPELLED(name));
}
