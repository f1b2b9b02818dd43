#include "phases/lexemes.h"

#include "os/memory.h"
#include "text/embedded.h"

#include <stdlib.h>
#include <string.h>

/* Macros can multiply a text without end. */
enum { MAX_STEPS = 1 << 22, MAX_MACRO_DEPTH = 64, MAX_MACRO_PARAMS = 16 };

static const struct token unknown = {TOKEN_SIGN, "#", 1}, semicolon = {TOKEN_SIGN, ";", 1},
                          line_end = {TOKEN_NEWLINE, "\n", 1};

/* ---- Single lexemes ---- */

const struct lexeme *lexeme_skip(const struct lexeme *lexeme) {
    return (lexeme->partner && lexeme->partner > lexeme ? lexeme->partner : lexeme) + 1;
}

const struct lexeme *lexeme_find(const struct lexeme *from, const struct lexeme *end, const char *list) {
    while (from < end && !lexeme_is_among(from, list))
        from = lexeme_skip(from);
    return from < end ? from : end;
}

int lexeme_line(const struct lexeme *lexeme, const char *sources, const char **path) {
    *path = sources;
    FOR_EACH_RECORD (record, sources)
        if (record <= lexeme->token.start)
            *path = record;
    int line = 1;
    for (const char *at = embedded_text(*path); at < lexeme->token.start; at++)
        line += *at == '\n';
    return line;
}

/* ---- From text to lexemes ---- */

struct scanner {
    struct lexemes code;
    struct lexemes macros; /* what follows each #define, with the end of its line */
    struct lexemes *expanded;
    int steps;
    bool has_failed;
};

static void append(struct scanner *scanner, struct lexemes *list, struct token token) {
    struct lexeme *first = array_reserve(list->first, &list->capacity, list->count + 1, sizeof *first);
    scanner->has_failed |= !first;
    if (first) {
        list->first = first;
        first[list->count++] = (struct lexeme){token, NULL};
    }
}

/* Adds the rest of the line to `list`. */
static void scan_line(struct scanner *scanner, struct token token, struct lexemes *list) {
    for (; !token_ends_line(token); token = token_next(token))
        append(scanner, list, token);
}

static void scan_file(struct scanner *scanner, const char *text) {
    for (const char *line = text; *line; line = line_after(line)) {
        struct token first = token_first(line), directive = line_directive(line);
        if (!token_is(first, "#")) {
            scan_line(scanner, first, &scanner->code);
        } else if (token_is(directive, "define")) {
            scan_line(scanner, token_next(directive), &scanner->macros);
            append(scanner, &scanner->macros, line_end);
        } else if (!token_is(directive, "pragma")) {
            append(scanner, &scanner->code, unknown);
        }
    }
}

static void scan_record(struct scanner *scanner, const char *record) {
    if (embedded_macro(record)) {
        scan_line(scanner, token_first(embedded_macro(record)), &scanner->macros);
        scan_line(scanner, token_first(embedded_text(record)), &scanner->macros);
        append(scanner, &scanner->macros, line_end);
    } else if (embedded_is_file(record)) {
        scan_file(scanner, embedded_text(record));
    }
}

/* ---- Macros ---- */

struct span {
    const struct lexeme *first, *end;
};

/* A macro that is being expanded. Its arguments are expanded where they are used, as its caller's text. */
struct expansion {
    const struct lexeme *name;
    const struct expansion *caller;
    int count;
    const struct lexeme *params[MAX_MACRO_PARAMS];
    struct span arguments[MAX_MACRO_PARAMS];
};

/* The first definition of `name`. Several are as good as one if each is a plain number. */
static struct span find_macro(const struct scanner *scanner, const struct lexeme *name, bool *is_ambiguous) {
    struct span found = {NULL, NULL};
    bool are_numbers = true;
    for (size_t i = 0; i < scanner->macros.count; i++) {
        const struct lexeme *first = scanner->macros.first + i;
        while (scanner->macros.first[i].token.start[0] != '\n')
            i++;
        if (!token_equals(first->token, name->token))
            continue;
        are_numbers &= scanner->macros.first + i == first + 2 && strchr("123456789", first[1].token.start[0]);
        *is_ambiguous = found.first && !are_numbers;
        if (!found.first)
            found = (struct span){first, scanner->macros.first + i};
    }
    return found;
}

/* The `,` or `)` after an argument, or `end`. */
static const struct lexeme *end_of_argument(const struct lexeme *at, const struct lexeme *end) {
    for (int depth = 0; at < end && (depth > 0 || !lexeme_is_among(at, ", )")); at++)
        depth += lexeme_is(at, "(") - lexeme_is(at, ")");
    return at;
}

/* Both spans start at a `(`, and are left after its `)`. False unless each parameter has an argument. */
static bool bind(struct expansion *expansion, struct span *macro, struct span *call) {
    while (expansion->count < MAX_MACRO_PARAMS &&
           lexeme_is(macro->first, call->first->token.start[0] == '(' ? "(" : ",")) {
        const struct lexeme *param_end = end_of_argument(macro->first + 1, macro->end);
        const struct lexeme *argument_end = end_of_argument(call->first + 1, call->end);
        if (param_end > macro->first + 2 || param_end == macro->end || argument_end == call->end)
            return false;
        expansion->params[expansion->count] = macro->first + 1;
        expansion->arguments[expansion->count++] = (struct span){call->first + 1, argument_end};
        macro->first = param_end;
        call->first = argument_end;
        if (lexeme_is(argument_end, ")")) {
            call->first++;
            return lexeme_is(macro->first++, ")");
        }
    }
    return false;
}

static void expand(struct scanner *scanner, struct span text, const struct expansion *inside, int depth);

/* Expands a macro that starts `text`, and takes its call from there. False if there is none. */
static bool expand_macro(struct scanner *scanner, struct span *text, const struct expansion *inside,
                         int depth) {
    struct expansion expansion = {.name = text->first, .caller = inside};
    for (const struct expansion *open = inside; open; open = open->caller)
        if (token_equals(open->name->token, expansion.name->token))
            return false;
    bool is_ambiguous = false;
    struct span macro = find_macro(scanner, expansion.name, &is_ambiguous);
    if (!macro.first)
        return false;
    struct span rest = {text->first + 1, text->end};
    bool has_params = macro.first->token.start[macro.first->token.length] == '(';
    macro.first++;
    if (is_ambiguous || (has_params && (rest.first == rest.end || !lexeme_is(rest.first, "(") ||
                                        !bind(&expansion, &macro, &rest)))) {
        append(scanner, scanner->expanded, unknown);
        return false;
    }
    /* This defines a function of the macro's name, so the macro is from another branch of an #if. */
    const struct lexeme *before = scanner->expanded->first + scanner->expanded->count - 1;
    scanner->has_failed |= has_params && rest.first < rest.end && lexeme_is(rest.first, "{") &&
                           (lexeme_is_word(before) || lexeme_is(before, "*")) &&
                           !lexeme_is_among(before, "else do");
    expand(scanner, macro, &expansion, depth + 1);
    *text = rest;
    return true;
}

static bool expand_param(struct scanner *scanner, struct span *text, const struct expansion *inside,
                         int depth) {
    for (int i = 0; inside && i < inside->count; i++) {
        if (lexeme_is_word(text->first) && token_equals(text->first->token, inside->params[i]->token)) {
            expand(scanner, inside->arguments[i], inside->caller, depth + 1);
            text->first++;
            return true;
        }
    }
    return false;
}

static void expand(struct scanner *scanner, struct span text, const struct expansion *inside, int depth) {
    while (text.first < text.end && !scanner->has_failed) {
        scanner->has_failed = ++scanner->steps > MAX_STEPS || depth > MAX_MACRO_DEPTH;
        if (lexeme_is_word(text.first) &&
            (expand_param(scanner, &text, inside, depth) || expand_macro(scanner, &text, inside, depth)))
            continue;
        append(scanner, scanner->expanded, lexeme_is(text.first, "##") ? unknown : text.first->token);
        text.first++;
    }
}

/* Until a bracket is closed, its partner is the open one around it. */
static bool pair_brackets(struct lexemes *lexemes) {
    struct lexeme *open = NULL;
    for (struct lexeme *at = lexemes->first; at < lexemes->first + lexemes->count; at++) {
        if (lexeme_is_among(at, "( [ {")) {
            at->partner = open;
            open = at;
        } else if (lexeme_is_among(at, ") ] }")) {
            if (!open || strchr("()[]{}", open->token.start[0])[1] != at->token.start[0])
                return false;
            struct lexeme *outer = (struct lexeme *)open->partner;
            at->partner = open;
            open->partner = at;
            open = outer;
        }
    }
    return !open;
}

bool lexemes_read(struct lexemes *lexemes, const char *sources) {
    *lexemes = (struct lexemes){0};
    struct scanner scanner = {.expanded = lexemes};
    FOR_EACH_RECORD (record, sources)
        scan_record(&scanner, record);
    append(&scanner, lexemes, semicolon);
    if (scanner.code.first)
        expand(&scanner, (struct span){scanner.code.first, scanner.code.first + scanner.code.count}, NULL, 0);
    append(&scanner, lexemes, semicolon);
    free(scanner.code.first);
    free(scanner.macros.first);
    if (!scanner.has_failed && pair_brackets(lexemes))
        return true;
    free(lexemes->first);
    return false;
}
