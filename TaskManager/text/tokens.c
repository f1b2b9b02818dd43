#include "text/tokens.h"

#include <string.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Not by <ctype.h>, which follows the program's locale. */
static bool is_in_word(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
           (unsigned char)c >= 0x80;
}

static size_t continuation_length(const char *at) {
    return at[0] != '\\' ? 0 : at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 0;
}

static size_t blank_length(const char *start) {
    const char *at = start;
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end + 2 - start) : strlen(start);
    }
    if (at[0] != '/' || at[1] != '/')
        return *at == '\\' ? continuation_length(at) : strspn(at, " \t\r\f\v");
    while (*at && *at != '\n')
        at += continuation_length(at) ? continuation_length(at) : 1;
    return (size_t)(at - start);
}

/* A lone quote, as in the text of an #error, reaches to the end of its line. */
static size_t quoted_length(const char *start) {
    const char *at = start + 1;
    while (*at && *at != '\n' && *at != *start)
        at += continuation_length(at) ? continuation_length(at) : *at == '\\' && at[1] ? 2 : 1;
    return (size_t)(at - start) + (*at == *start);
}

static size_t number_length(const char *start) {
    const char *at = start + 1;
    while (is_in_word(*at) || *at == '.' || ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
        at++;
    return (size_t)(at - start);
}

static size_t sign_length(const char *start) {
    static const char longer[] = "-> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= <<= >>= ##";
    size_t length = 1;
    while (start[length] && token_is_among((struct token){TOKEN_SIGN, start, length + 1}, longer))
        length++;
    return length;
}

struct token token_at(const char *text) {
    if (*text == '\0' || *text == '\n')
        return (struct token){*text ? TOKEN_NEWLINE : TOKEN_END, text, *text != '\0'};
    size_t length = blank_length(text);
    if (length > 0)
        return (struct token){TOKEN_BLANK, text, length};
    if (*text == '"' || *text == '\'')
        return (struct token){TOKEN_QUOTED, text, quoted_length(text)};
    if (is_digit(*text) || (*text == '.' && is_digit(text[1])))
        return (struct token){TOKEN_NUMBER, text, number_length(text)};
    while (is_in_word(text[length]))
        length++;
    if (length > 0)
        return (struct token){TOKEN_WORD, text, length};
    return (struct token){TOKEN_SIGN, text, sign_length(text)};
}

struct token token_first(const char *text) {
    struct token token = token_at(text);
    while (token.kind == TOKEN_BLANK)
        token = token_at(token.start + token.length);
    return token;
}

struct token token_next(struct token token) {
    return token_ends_line(token) ? token : token_first(token.start + token.length);
}

struct token token_next_in_text(struct token token) {
    do
        token = token_first(token.start + token.length);
    while (token.kind == TOKEN_NEWLINE);
    return token;
}

bool token_ends_line(struct token token) {
    return token.kind == TOKEN_END || token.kind == TOKEN_NEWLINE;
}

bool token_equals(struct token a, struct token b) {
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

bool token_is(struct token token, const char *spelling) {
    return token_equals(token, (struct token){TOKEN_WORD, spelling, strlen(spelling)});
}

static bool is_in_list(struct token token, const char *list, bool may_be_longer) {
    for (const char *at = list; token.length > 0 && (at = strchr(at, *token.start)); at++) {
        size_t length = at == list || at[-1] == ' ' ? strcspn(at, " ") : 0;
        if (length > 0 && (may_be_longer ? token.length >= length : token.length == length) &&
            memcmp(token.start, at, length) == 0)
            return true;
    }
    return false;
}

bool token_is_among(struct token token, const char *spellings) {
    return is_in_list(token, spellings, false);
}

bool token_starts_with(struct token token, const char *prefixes) {
    return is_in_list(token, prefixes, true);
}

const char *line_after(const char *line) {
    struct token token = token_first(line);
    while (!token_ends_line(token))
        token = token_next(token);
    return token.start + token.length;
}

struct token line_directive(const char *line) {
    struct token first = token_first(line);
    return token_is(first, "#") ? token_next(first) : (struct token){TOKEN_END, line, 0};
}
