#include "phases/lexemes.h"

#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Macros can multiply a text without end. */
enum { MAX_STEPS = 1 << 22, MAX_MACRO_DEPTH = 64, MAX_MACRO_PARAMS = 16 };

static const struct lexeme unknown = {"#", 1, NULL}, semicolon = {";", 1, NULL}, line_end = {"\n", 1, NULL};

/* ---- Single lexemes ---- */

bool lexeme_equals(const struct lexeme *a, const struct lexeme *b) {
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

bool lexeme_is(const struct lexeme *lexeme, const char *text) {
    return lexeme_equals(lexeme, &(struct lexeme){text, strlen(text), NULL});
}

bool lexeme_is_word(const struct lexeme *lexeme) {
    return strchr(LETTERS, lexeme->text[0]);
}

bool lexeme_is_among(const struct lexeme *lexeme, const char *list) {
    for (const char *at = list; (at = strchr(at, lexeme->text[0])); at++)
        if ((at == list || at[-1] == ' ') &&
            lexeme_equals(lexeme, &(struct lexeme){at, strcspn(at, " "), NULL}))
            return true;
    return false;
}

const struct lexeme *lexeme_skip(const struct lexeme *lexeme) {
    return (lexeme->partner && lexeme->partner > lexeme ? lexeme->partner : lexeme) + 1;
}

const struct lexeme *lexeme_find(const struct lexeme *from, const struct lexeme *end, const char *list) {
    while (from < end && !lexeme_is_among(from, list))
        from = lexeme_skip(from);
    return from < end ? from : end;
}

static const char *after(const char *string) {
    return string + strlen(string) + 1;
}

int lexeme_line(const struct lexeme *lexeme, const char *sources, const char **path) {
    for (*path = sources; after(after(*path)) <= lexeme->text;)
        *path = after(after(*path));
    int line = 1;
    for (const char *at = after(*path); at < lexeme->text; at++)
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

static void append(struct scanner *scanner, struct lexemes *list, struct lexeme lexeme) {
    struct lexeme *first = array_reserve(list->first, &list->capacity, list->count + 1, sizeof lexeme);
    scanner->has_failed |= !first;
    if (first) {
        list->first = first;
        first[list->count++] = lexeme;
    }
}

static size_t splice_length(const char *at) {
    return strncmp(at, "\\\n", 2) == 0 ? 2 : strncmp(at, "\\\r\n", 3) == 0 ? 3 : 0;
}

/* Passes spaces and comments, but not the end of a line. */
static const char *skip_blanks(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\f\v");
        if (splice_length(at)) {
            at += splice_length(at);
        } else if (strncmp(at, "/*", 2) == 0) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (strncmp(at, "//", 2) == 0) {
            while (*at && *at != '\n')
                at += splice_length(at) ? splice_length(at) : 1;
        } else {
            return at;
        }
    }
}

static size_t length_of_lexeme(const char *at) {
    if (strchr(DIGITS, at[0]) || (at[0] == '.' && at[1] && strchr(DIGITS, at[1])))
        return strspn(at, LETTERS DIGITS ".");
    if (strchr(LETTERS, at[0]))
        return strspn(at, LETTERS DIGITS);
    size_t length = 1;
    if (at[0] == '"' || at[0] == '\'') {
        while (at[length] && at[length] != at[0] && at[length] != '\n')
            length += at[length] == '\\' && at[length + 1] ? 2 : 1;
        return length + (at[length] == at[0]);
    }
    while (at[length] &&
           lexeme_is_among(&(struct lexeme){at, length + 1, NULL},
                           "-> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= <<= >>= ##"))
        length++;
    return length;
}

/* Adds the rest of the line to `list`, or drops it if that is NULL. Returns the line's end. */
static const char *scan_line(struct scanner *scanner, const char *at, struct lexemes *list) {
    for (; *(at = skip_blanks(at)) && *at != '\n'; at += length_of_lexeme(at))
        if (list)
            append(scanner, list, (struct lexeme){at, length_of_lexeme(at), NULL});
    return at;
}

static const char *scan_directive(struct scanner *scanner, const char *at) {
    struct lexeme name = {at, strspn(at, LETTERS), NULL};
    bool is_define = lexeme_is(&name, "define");
    at = scan_line(scanner, at + name.length, is_define ? &scanner->macros : NULL);
    if (is_define)
        append(scanner, &scanner->macros, line_end);
    else if (!lexeme_is(&name, "pragma"))
        append(scanner, &scanner->code, unknown);
    return at;
}

static void scan_file(struct scanner *scanner, const char *at) {
    for (; *(at = skip_blanks(at)); at += *at == '\n')
        at = *at == '#' ? scan_directive(scanner, skip_blanks(at + 1))
                        : scan_line(scanner, at, &scanner->code);
}

static void scan_record(struct scanner *scanner, const char *name) {
    if (strncmp(name, "#macro ", strlen("#macro ")) == 0) {
        scan_line(scanner, name + strlen("#macro "), &scanner->macros);
        scan_line(scanner, after(name), &scanner->macros);
        append(scanner, &scanner->macros, line_end);
    } else if (*name != '#') {
        scan_file(scanner, after(name));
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
        while (scanner->macros.first[i].text[0] != '\n')
            i++;
        if (!lexeme_equals(first, name))
            continue;
        are_numbers &= scanner->macros.first + i == first + 2 && strchr("123456789", first[1].text[0]);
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
           lexeme_is(macro->first, call->first->text[0] == '(' ? "(" : ",")) {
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
        if (lexeme_equals(open->name, expansion.name))
            return false;
    bool is_ambiguous = false;
    struct span macro = find_macro(scanner, expansion.name, &is_ambiguous);
    if (!macro.first)
        return false;
    struct span rest = {text->first + 1, text->end};
    bool has_params = macro.first->text[macro.first->length] == '(';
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
        if (lexeme_is_word(text->first) && lexeme_equals(text->first, inside->params[i])) {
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
        append(scanner, scanner->expanded, lexeme_is(text.first, "##") ? unknown : *text.first);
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
            if (!open || strchr("()[]{}", open->text[0])[1] != at->text[0])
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
    for (const char *path = sources; *path; path = after(after(path)))
        scan_record(&scanner, path);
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
