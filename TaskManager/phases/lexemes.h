/* A task's embedded text as C lexemes, with its own macros expanded. No #if is evaluated, so the lexemes of
 * all branches are there. */
#ifndef PHASES_LEXEMES_H
#define PHASES_LEXEMES_H

#include "text/tokens.h"

/* A `#` stands wherever the compiler may see something else: for #if and its kin, and for a macro that has
 * several meanings or pastes lexemes. */
struct lexeme {
    struct token token;
    const struct lexeme *partner; /* of a bracket */
};

struct lexemes {
    struct lexeme *first; /* for free() */
    size_t count, capacity;
};

/* `sources` is as in ce_gpu_body_. The list starts and ends with a `;` of its own, so each real lexeme has
 * two neighbours. False, with nothing to free, if memory runs out or the brackets do not match. */
bool lexemes_read(struct lexemes *lexemes, const char *sources);

static inline bool lexeme_is(const struct lexeme *lexeme, const char *spelling) {
    return token_is(lexeme->token, spelling);
}

static inline bool lexeme_is_among(const struct lexeme *lexeme, const char *spellings) {
    return token_is_among(lexeme->token, spellings);
}

static inline bool lexeme_is_word(const struct lexeme *lexeme) {
    return lexeme->token.kind == TOKEN_WORD;
}

/* The next lexeme, past any brackets that this one opens. */
const struct lexeme *lexeme_skip(const struct lexeme *lexeme);

/* The first of `list` from `from` on that is outside further brackets, or else `end`. */
const struct lexeme *lexeme_find(const struct lexeme *from, const struct lexeme *end, const char *list);

/* Returns the line of a lexeme from `sources`, and sets its file's path. */
int lexeme_line(const struct lexeme *lexeme, const char *sources, const char **path);

#endif
