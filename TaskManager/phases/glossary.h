/* What a word means when it is not one of a function's variables. */
#ifndef PHASES_GLOSSARY_H
#define PHASES_GLOSSARY_H

#include "phases/lexemes.h"

enum meaning {
    NAME_UNKNOWN,  /* perhaps a macro from a file that is not embedded */
    NAME_HARMLESS, /* a constant, a table, or a function that only computes a value */
    NAME_TYPE,     /* or a qualifier */
    NAME_STORES,   /* a function that writes through a pointer */
    NAME_ATOMIC,   /* the same, with another result for each item */
    NAME_HELPER,   /* a function of the task's own */
};

struct name {
    const struct lexeme *lexeme; /* where a helper is defined */
    enum meaning meaning;
    bool is_array; /* a member of a struct may be, too */
};

/* The words that a text has at file scope. */
struct glossary {
    struct name *first; /* for free() */
    size_t count, capacity;
    bool has_array_types; /* by a typedef */
};

/* False if memory runs out. */
bool glossary_read(struct glossary *glossary, const struct lexemes *lexemes);

struct name glossary_find(const struct glossary *glossary, const struct lexeme *word);

/* What the word means in every task. */
enum meaning built_in_meaning(const struct lexeme *word);

#endif
