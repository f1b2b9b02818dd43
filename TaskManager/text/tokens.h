/* Cuts C into the preprocessor's tokens. A token points into a text that ends with a zero. */
#ifndef TEXT_TOKENS_H
#define TEXT_TOKENS_H

#include <stdbool.h>
#include <stddef.h>

enum token_kind {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_BLANK, /* also a comment, or a backslash that continues the line */
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_QUOTED,
    TOKEN_SIGN
};

struct token {
    enum token_kind kind;
    const char *start;
    size_t length;
};

/* The arguments for printf's %.*s. */
#define SPELLED(token) (int)(token).length, (token).start

struct token token_at(const char *text);

/* The first that is no blank. */
struct token token_first(const char *text);

/* The next that is no blank. It stays at the end of the line. */
struct token token_next(struct token token);

/* The next that is no blank, on this line or a later one. */
struct token token_next_in_text(struct token token);

bool token_ends_line(struct token token);
bool token_is(struct token token, const char *spelling);
bool token_equals(struct token a, struct token b);

/* The lists have a blank between one spelling and the next. */
bool token_is_among(struct token token, const char *spellings);
bool token_starts_with(struct token token, const char *prefixes);

/* The start of the following line, or the end of the text. */
const char *line_after(const char *line);

/* The word after a line's #. It is empty if the line is no directive. */
struct token line_directive(const char *line);

#endif
