/* What statements.c and expressions.c share. They follow a body from top to bottom, and into each helper that
 * it calls. Loops over the items are right if:
 *   - no value that a phase puts in a variable from outside it is read later, but as the body's failure;
 *   - outside phases, nothing asks which item it is or writes to memory;
 *   - nothing jumps out of a phase.
 * Whatever they do not understand counts against the loops. */
#ifndef PHASES_READER_H
#define PHASES_READER_H

#include "phases/glossary.h"
#include "phases/reading.h"

/* What a value may come from: a bit for each output, and one for what differs between a group's items. */
typedef uint32_t origins;
#define FROM_ITEM ((origins)1 << (LAST_OUTPUT_BIT + 1))
#define FROM_OUTPUTS (FROM_ITEM - 1)

/* Limits on the reader's own memory and time. */
enum { MAX_VARIABLES = 256, MAX_DEPTH = 128, MAX_READ_LEXEMES = 1 << 20 };

struct variable {
    const struct lexeme *name;
    bool is_pointer, is_array, is_constant, is_task, is_int;
    bool is_outer;  /* declared outside phases, so the loops have one for all items */
    bool is_hidden; /* a parameter, while the arguments are read */
    origins origins;
    int set_at; /* the branches around an assignment in this phase that must have run by now, or 0 */
    /* What is done with an outer one: a phase sets it to a constant other than 0, or to anything else; the
     * body returns it; its value from before this phase has any other use. */
    bool gets_failure, gets_value, is_returned, is_used;
};

/* What decides whether the statement at hand is reached. */
struct control {
    origins conditions;
    origins breaks, returns; /* the conditions of earlier jumps: in this loop, and in this function */
};

struct reader {
    struct reading reading;
    const struct lexeme *hazard_at;
    const bool *is_wide;
    struct glossary glossary;
    struct variable variables[MAX_VARIABLES];
    int variable_count, first_visible;
    int branches, calls; /* that lie around the statement at hand */
    int depth;           /* of the reader's own recursion */
    int lexemes_read, phases_read;
    bool is_in_phase;
    struct control control;
    origins result; /* of this function */
};

static inline void doubt_if(struct reader *reader, bool condition) {
    reader->reading.needs_items |= condition;
}

static inline void give_up_on_word(struct reader *reader) {
    reader->reading.needs_items = reader->reading.is_partial = true;
}

/* NULL unless the lexeme names a variable in scope. */
struct variable *find_variable(struct reader *reader, const struct lexeme *lexeme);
bool is_type(struct reader *reader, const struct lexeme *lexeme);

void assign(struct reader *reader, struct variable *variable, origins value);
origins read_expression(struct reader *reader, const struct lexeme *first, const struct lexeme *end);

/* An expression whose value is dropped. */
void read_effects(struct reader *reader, const struct lexeme *first, const struct lexeme *end);

/* `name` is where the function is defined, and `arguments` the bracket of its call, or NULL for the body. */
origins read_function(struct reader *reader, const struct lexeme *name, const struct lexeme *arguments);

#endif
