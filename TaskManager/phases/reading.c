/* Follows a body from top to bottom, and into each helper that it calls. Loops over the items are right if:
 *   - no value that a phase puts in a variable from outside it is read later, but as the body's failure;
 *   - outside phases, nothing asks which item it is or writes to memory;
 *   - nothing jumps out of a phase.
 * Whatever it does not understand counts against the loops. */
#include "phases/reading.h"

#include "os/error.h"
#include "phases/glossary.h"

#include <stdlib.h>
#include <string.h>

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

/* The loops may be wrong for this body, so its items will run one by one. */
static void doubt_if(struct reader *reader, bool condition) {
    reader->reading.needs_items |= condition;
}

static void give_up_on_word(struct reader *reader) {
    reader->reading.needs_items = reader->reading.is_partial = true;
}

static void note_hazard(struct reader *reader, const struct lexeme *at, const char *hazard) {
    doubt_if(reader, true);
    if (!reader->hazard_at) {
        reader->hazard_at = at;
        reader->reading.hazard = hazard;
    }
}

/* ---- What an expression reads and writes ---- */

#define ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>= ++ --"

/* NULL unless the lexeme names a variable in scope. */
static struct variable *find_variable(struct reader *reader, const struct lexeme *lexeme) {
    if (lexeme_is_word(lexeme) && !lexeme_is_among(lexeme - 1, ". ->"))
        for (int i = reader->variable_count; i-- > reader->first_visible;)
            if (!reader->variables[i].is_hidden &&
                token_equals(reader->variables[i].name->token, lexeme->token))
                return &reader->variables[i];
    return NULL;
}

static bool is_type(struct reader *reader, const struct lexeme *lexeme) {
    return lexeme_is_word(lexeme) && !find_variable(reader, lexeme) &&
           glossary_find(&reader->glossary, lexeme).meaning == NAME_TYPE;
}

static void assign(struct reader *reader, struct variable *variable, origins value) {
    variable->origins = value | reader->control.conditions | reader->control.breaks;
    if (variable->is_outer && !variable->is_pointer)
        reader->reading.held_outputs |= variable->origins & FROM_OUTPUTS;
}

/* A variable with the members, subscripts and parentheses that belong to it. */
struct mention {
    struct variable *variable;
    const struct lexeme *before, *after;
    bool is_variable, is_memory; /* which it stands for; both, if that depends on a type that is not known */
    bool is_address;             /* of the variable or a part of it */
    origins origins;
};

static bool ends_cast(struct reader *reader, const struct lexeme *lexeme) {
    return lexeme_is(lexeme, ")") && is_type(reader, lexeme->partner + 1);
}

static bool is_unary(struct reader *reader, const struct lexeme *sign) {
    const struct lexeme *before = sign - 1;
    if (lexeme_is(before, ")"))
        return ends_cast(reader, before) || lexeme_is_among(before->partner - 1, "if for while CE_PHASE");
    if (lexeme_is_word(before))
        return lexeme_is_among(before, "return else do");
    return !lexeme_is(before, "]") && !strchr("0123456789.'", before->token.start[0]);
}

static bool is_parenthesised(struct reader *reader, const struct mention *mention) {
    return lexeme_is(mention->before, "(") && mention->before->partner == mention->after &&
           is_unary(reader, mention->before);
}

static bool differs_by_item(const struct reader *reader, const struct lexeme *field) {
    return lexeme_is_among(field, "x y z item_x item_y item_z") &&
           reader->is_wide[field->token.start[field->token.length - 1] - 'x'];
}

static struct mention mention_at(struct reader *reader, const struct lexeme *name,
                                 struct variable *variable) {
    struct mention m = {variable, name - 1, name + 1, true, false, variable->is_array, variable->origins};
    for (;;) {
        bool is_subscript = lexeme_is(m.after, "["), is_arrow = lexeme_is(m.after, "->");
        if (is_parenthesised(reader, &m)) {
            m.before--;
            m.after++;
        } else if (is_subscript || is_arrow || lexeme_is(m.after, ".")) {
            if (variable->is_task && is_arrow && differs_by_item(reader, m.after + 1))
                m.origins |= FROM_ITEM;
            m.is_memory |= is_subscript || is_arrow;
            m.is_variable &= variable->is_array || !(is_arrow || (is_subscript && variable->is_pointer));
            m.is_address |=
                m.is_variable && !is_subscript && glossary_find(&reader->glossary, m.after + 1).is_array;
            m.after = is_subscript ? lexeme_skip(m.after) : m.after + 2;
        } else {
            break;
        }
    }
    /* A cast can be assigned to only behind a `*`. In *p++, it is the variable that changes. */
    bool is_followed = lexeme_is(m.before, "*")
                           ? is_unary(reader, m.before)
                           : ends_cast(reader, m.before) && lexeme_is_among(m.after, ASSIGNMENTS);
    if (is_followed && !lexeme_is_among(m.after, "++ --")) {
        m.is_memory = true;
        m.is_variable = variable->is_array;
    }
    m.is_address |= m.is_variable && lexeme_is(m.before, "&") && is_unary(reader, m.before);
    return m;
}

static bool is_changed(const struct mention *mention) {
    return lexeme_is_among(mention->after, ASSIGNMENTS) || lexeme_is_among(mention->before, "++ --");
}

/* The task may be asked for a field or handed on. Anything else could hide which fields are used. */
static void check_task(struct reader *reader, const struct mention *mention) {
    bool is_argument = lexeme_is_among(mention->before, "( ,") && lexeme_is_among(mention->after, ", )");
    bool is_field = lexeme_is(mention->after - 2, "->") && !is_changed(mention) &&
                    !(lexeme_is(mention->before, "&") && is_unary(reader, mention->before));
    doubt_if(reader, mention->is_memory ? !is_field : !is_argument);
    doubt_if(reader, mention->origins & FROM_ITEM && !reader->is_in_phase);
}

static origins output_asked_for(const struct lexeme *call) {
    const struct lexeme *close = call[1].partner;
    if (!close || !lexeme_is(close - 2, ",") || !strchr("0123456789", close[-1].token.start[0]))
        return FROM_OUTPUTS;
    return output_bit(strtoul(close[-1].token.start, NULL, 0));
}

/* `name` is where the function is defined, and `arguments` the bracket of its call, or NULL for the body. */
static origins read_function(struct reader *reader, const struct lexeme *name,
                             const struct lexeme *arguments);

static origins read_name(struct reader *reader, const struct lexeme *word) {
    struct name name = glossary_find(&reader->glossary, word);
    bool is_call = lexeme_is(word + 1, "(");
    switch (name.meaning) {
    case NAME_HARMLESS: {
        /* A function that is only declared is as unknown as any. */
        doubt_if(reader, is_call && built_in_meaning(word) != NAME_HARMLESS);
        return lexeme_is(word, "ce_get_output") ? output_asked_for(word) : 0;
    }
    case NAME_TYPE:
        doubt_if(reader, lexeme_is(word, "SchedTask"));
        return 0;
    case NAME_STORES:
        doubt_if(reader, !reader->is_in_phase);
        return 0;
    case NAME_ATOMIC:
        doubt_if(reader, !reader->is_in_phase);
        return FROM_ITEM;
    case NAME_HELPER:
        doubt_if(reader, !is_call);
        return is_call ? read_function(reader, name.lexeme, word + 1) : 0;
    default:
        give_up_on_word(reader);
        return 0;
    }
}

static origins read_values(struct reader *reader, const struct lexeme *first, const struct lexeme *end) {
    origins value = 0, loaded = 0;
    int phases_before = reader->phases_read;
    for (const struct lexeme *at = first; at < end && ++reader->lexemes_read < MAX_READ_LEXEMES; at++) {
        struct variable *variable = find_variable(reader, at);
        if (variable) {
            struct mention mention = mention_at(reader, at, variable);
            value |= mention.origins;
            loaded |= mention.is_memory && !is_changed(&mention) ? mention.origins : 0;
            variable->is_used |= !variable->set_at;
            if (variable->is_task)
                check_task(reader, &mention);
        } else if (lexeme_is_word(at) && !lexeme_is_among(at - 1, ". -> struct union enum")) {
            origins result = read_name(reader, at);
            value |= result;
            loaded |= lexeme_is(at, "ce_get_output") ? 0 : result;
        } else if (lexeme_is(at, "#")) {
            give_up_on_word(reader);
            reader->reading.held_outputs = FROM_OUTPUTS;
        } else {
            /* A `;` means statements in an expression. A compound literal is an unnamed variable. */
            doubt_if(reader, lexeme_is(at, ";") ||
                                 (lexeme_is(at, "{") && lexeme_is(at - 1, ")") && !reader->is_in_phase));
        }
    }
    /* An operand may wait in a register while a helper's phases run. */
    if (reader->phases_read != phases_before)
        reader->reading.held_outputs |= loaded & FROM_OUTPUTS;
    return value;
}

/* Takes any variable that the expression changes to depend on all that it reads. */
static void read_writes(struct reader *reader, const struct lexeme *first, const struct lexeme *end,
                        origins value) {
    int writes_to_memory = 0;
    for (const struct lexeme *at = first; at < end; at++) {
        writes_to_memory += lexeme_is_among(at, ASSIGNMENTS);
        struct variable *variable = find_variable(reader, at);
        if (!variable)
            continue;
        struct mention mention = mention_at(reader, at, variable);
        bool is_target = is_changed(&mention), is_exposed = mention.is_address && !variable->is_constant;
        doubt_if(reader, is_exposed && variable->is_outer);
        writes_to_memory -= is_target && !mention.is_memory;
        if (is_target && mention.is_memory) /* local memory carries a value as a variable does */
            reader->reading.held_outputs |= value & ~variable->origins & FROM_OUTPUTS;
        if (is_target && mention.is_variable)
            variable->gets_value |= variable->is_outer && reader->is_in_phase;
        if ((is_target && mention.is_variable) || (is_exposed && lexeme_is_among(mention.before, "( , &")))
            assign(reader, variable, variable->origins | value);
    }
    doubt_if(reader, writes_to_memory != 0 && !reader->is_in_phase);
}

static origins read_expression(struct reader *reader, const struct lexeme *first, const struct lexeme *end) {
    origins value = read_values(reader, first, end);
    read_writes(reader, first, end, value);
    return value;
}

static bool is_failure_code(const struct lexeme *first, const struct lexeme *end) {
    first += lexeme_is(first, "-");
    return first + 1 == end && first->token.start[0] != '0' && first->token.length < 10 &&
           strspn(first->token.start, "0123456789") == first->token.length;
}

/* Only a statement of the form `name = value` is known to replace all of a variable. */
static void read_effect(struct reader *reader, const struct lexeme *first, const struct lexeme *end) {
    struct variable *variable = find_variable(reader, first);
    if (!variable || variable->is_task || !lexeme_is(first + 1, "=")) {
        read_expression(reader, first, end);
        return;
    }
    assign(reader, variable, read_expression(reader, first + 2, end));
    if (!reader->is_in_phase || !variable->is_outer)
        return;
    *(variable->is_int && is_failure_code(first + 2, end) ? &variable->gets_failure : &variable->gets_value) =
        true;
    if (!variable->set_at)
        variable->set_at = reader->branches;
}

/* An expression whose value is dropped. */
static void read_effects(struct reader *reader, const struct lexeme *first, const struct lexeme *end) {
    while (first < end) {
        /* A comma between `?` and `:` does not end the expression. */
        const struct lexeme *until = lexeme_find(first, end, ", ?");
        until = lexeme_is(until, "?") ? end : until;
        read_effect(reader, first, until);
        first = until + 1;
    }
}

/* ---- Declarations ---- */

static void add_variable(struct reader *reader, struct variable variable) {
    doubt_if(reader, !variable.name || reader->variable_count == MAX_VARIABLES);
    if (variable.name && reader->variable_count < MAX_VARIABLES)
        reader->variables[reader->variable_count++] = variable;
}

static void drop_variables(struct reader *reader, int remaining) {
    while (reader->variable_count > remaining) {
        const struct variable *variable = &reader->variables[--reader->variable_count];
        doubt_if(reader, variable->gets_value && (variable->is_used || variable->is_returned));
        doubt_if(reader, variable->gets_failure && variable->is_used);
    }
}

/* Fills in what the words of a type say, and returns the lexeme after them. */
static const struct lexeme *read_type(struct reader *reader, const struct lexeme *at,
                                      struct variable *variable) {
    *variable = (struct variable){.is_outer = !reader->is_in_phase};
    variable->is_int = lexeme_is_among(at, "int int32_t") && !is_type(reader, at + 1);
    for (; is_type(reader, at);
         at += lexeme_is_among(at, "struct union enum") && lexeme_is_word(at + 1) ? 2 : 1) {
        variable->is_array |= reader->glossary.has_array_types &&
                              (built_in_meaning(at) != NAME_TYPE || lexeme_is_among(at, "struct union"));
        variable->is_task |= lexeme_is(at, "SchedTask");
        variable->is_constant |= lexeme_is_among(at, "const CE_CONSTANT");
    }
    return at;
}

static struct variable read_declarator(struct reader *reader, struct variable variable,
                                       const struct lexeme *at, const struct lexeme *end) {
    for (; at < end; at = lexeme_is(at, "[") ? lexeme_skip(at) : at + 1) {
        if (lexeme_is(at, "*")) {
            variable.is_pointer = true;
            variable.is_int = variable.is_constant = variable.is_array = false;
        } else if (lexeme_is_word(at) && !lexeme_is_among(at, "const volatile restrict __restrict")) {
            doubt_if(reader, variable.name);
            variable.name = at;
            variable.is_array |= lexeme_is(at + 1, "[");
        } else if (lexeme_is(at, "[")) {
            read_expression(reader, at + 1, at->partner);
        } else {
            doubt_if(reader, !lexeme_is_word(at) && !lexeme_is_among(at, "( )"));
        }
    }
    doubt_if(reader, variable.is_task && !variable.is_pointer);
    return variable;
}

static void read_declaration(struct reader *reader, const struct lexeme *at, const struct lexeme *end) {
    struct variable type;
    for (at = read_type(reader, at, &type); at < end; at++) {
        const struct lexeme *value = lexeme_find(at, end, "= ,");
        struct variable variable = read_declarator(reader, type, at, value);
        at = lexeme_find(value, end, ",");
        if (value < at)
            assign(reader, &variable, read_expression(reader, value + 1, at));
        add_variable(reader, variable);
    }
}

/* ---- Statements: each function returns the lexeme after what it has read ---- */

static const struct lexeme *read_statement(struct reader *reader, const struct lexeme *at,
                                           const struct lexeme *end);

/* From here on, the assignments in at least that many branches may not have run. */
static void forget_assignments(struct reader *reader, int branches) {
    for (int i = 0; i < reader->variable_count; i++)
        if (reader->variables[i].set_at >= branches)
            reader->variables[i].set_at = 0;
}

/* A statement that runs or not, as a value from `condition` decides. */
static const struct lexeme *read_branch(struct reader *reader, const struct lexeme *at,
                                        const struct lexeme *end, origins condition) {
    origins outer = reader->control.conditions;
    reader->control.conditions |= condition;
    reader->branches++;
    at = read_statement(reader, at, end);
    forget_assignments(reader, reader->branches--);
    reader->control.conditions = outer;
    return at;
}

static const struct lexeme *read_simple(struct reader *reader, const struct lexeme *at,
                                        const struct lexeme *end) {
    end = lexeme_find(at, end, ";");
    doubt_if(reader, !lexeme_is(end, ";"));
    if (is_type(reader, at))
        read_declaration(reader, at, end);
    else
        read_effects(reader, at, end);
    return end + 1;
}

static const struct lexeme *read_block(struct reader *reader, const struct lexeme *open) {
    int variables = reader->variable_count;
    for (const struct lexeme *at = open + 1; at < open->partner;)
        at = read_statement(reader, at, open->partner);
    drop_variables(reader, variables);
    return open->partner + 1;
}

static const struct lexeme *read_if(struct reader *reader, const struct lexeme *at,
                                    const struct lexeme *end) {
    origins condition = read_expression(reader, at + 2, at[1].partner);
    at = read_branch(reader, lexeme_skip(at + 1), end, condition);
    return at < end && lexeme_is(at, "else") ? read_branch(reader, at + 1, end, condition) : at;
}

/* A `for`, `while` or `switch`. The second round sees what the first has left in the variables. */
static const struct lexeme *read_loop(struct reader *reader, const struct lexeme *at,
                                      const struct lexeme *end) {
    int variables = reader->variable_count;
    origins breaks = reader->control.breaks;
    const struct lexeme *close = at[1].partner, *after = close;
    const struct lexeme *test = lexeme_is(at, "for") ? read_simple(reader, at + 2, close) : at + 2;
    const struct lexeme *step = lexeme_find(test, close, ";");
    for (int round = 0; round < 2; round++) {
        after = read_branch(reader, close + 1, end, read_expression(reader, test, step));
        read_expression(reader, step + 1, close);
    }
    reader->control.breaks = breaks;
    drop_variables(reader, variables);
    return after;
}

static const struct lexeme *read_do(struct reader *reader, const struct lexeme *at,
                                    const struct lexeme *end) {
    origins breaks = reader->control.breaks;
    const struct lexeme *after = read_branch(reader, at + 1, end, 0);
    if (after >= end || !lexeme_is(after, "while") || !lexeme_is(after + 1, "("))
        return doubt_if(reader, true), end;
    read_branch(reader, at + 1, end, read_expression(reader, after + 2, after[1].partner));
    reader->control.breaks = breaks;
    return lexeme_skip(after + 1) + 1;
}

static bool has_label(const struct lexeme *at, const struct lexeme *end, const struct lexeme *label) {
    for (; at < end; at++)
        if (token_equals(at->token, label->token) && lexeme_is(at + 1, ":") &&
            !lexeme_is_among(at - 1, "? case"))
            return true;
    return false;
}

static const struct lexeme *read_phase(struct reader *reader, const struct lexeme *phase,
                                       const struct lexeme *end) {
    struct control outer = reader->control;
    if ((outer.conditions | outer.breaks | outer.returns) & FROM_ITEM)
        note_hazard(reader, phase, "whether an item reaches this phase depends on the item");
    bool is_nested = reader->is_in_phase;
    doubt_if(reader, is_nested);
    read_expression(reader, phase + 2, phase[1].partner);
    reader->is_in_phase = true;
    reader->phases_read++;
    const struct lexeme *first = lexeme_skip(phase + 1), *after = read_branch(reader, first, end, 0);
    reader->is_in_phase = is_nested;
    reader->control = outer;
    for (const struct lexeme *at = first; at < after && at < end; at++) {
        if (lexeme_is(at, "return"))
            note_hazard(reader, at, "this `return` leaves a phase");
        if (lexeme_is(at, "goto") && !has_label(first, after, at + 1))
            note_hazard(reader, at, "this `goto` leaves a phase");
    }
    return after;
}

static const struct lexeme *read_jump(struct reader *reader, const struct lexeme *at,
                                      const struct lexeme *end) {
    end = lexeme_find(at, end, ";");
    *(lexeme_is_among(at, "break continue") ? &reader->control.breaks : &reader->control.returns) |=
        reader->control.conditions;
    doubt_if(reader, lexeme_is(at, "goto") && !reader->is_in_phase);
    if (!lexeme_is(at, "return"))
        return end + 1;
    struct variable *variable = at + 2 == end ? find_variable(reader, at + 1) : NULL;
    if (variable && reader->calls == 1)
        variable->is_returned = true;
    else
        reader->result |= read_expression(reader, at + 1, end) | reader->control.conditions;
    return end + 1;
}

static const struct lexeme *read_any(struct reader *reader, const struct lexeme *at,
                                     const struct lexeme *end) {
    bool has_head = lexeme_is(at + 1, "(");
    if (lexeme_is(at, "{"))
        return read_block(reader, at);
    if (has_head && lexeme_is(at, "CE_PHASE"))
        return read_phase(reader, at, end);
    if (has_head && lexeme_is(at, "if"))
        return read_if(reader, at, end);
    if (has_head && lexeme_is_among(at, "for while switch"))
        return read_loop(reader, at, end);
    if (lexeme_is(at, "do"))
        return read_do(reader, at, end);
    if (lexeme_is_among(at, "return goto break continue"))
        return read_jump(reader, at, end);
    return read_simple(reader, at, end);
}

static const struct lexeme *read_statement(struct reader *reader, const struct lexeme *at,
                                           const struct lexeme *end) {
    for (; at < end; at++) {
        if (lexeme_is(at, "case") || (lexeme_is_word(at) && lexeme_is(at + 1, ":"))) {
            forget_assignments(reader, 0); /* a jump to a label may pass any */
            at = lexeme_find(at, end, ":");
        } else if (lexeme_is(at, "#")) {
            give_up_on_word(reader);
        } else if (reader->depth >= MAX_DEPTH || ++reader->lexemes_read > MAX_READ_LEXEMES) {
            break;
        } else {
            reader->depth++;
            at = read_any(reader, at, end);
            reader->depth--;
            return at;
        }
    }
    return doubt_if(reader, true), end;
}

/* ---- Functions ---- */

/* The parameters get their names last, so that they hide no variable from a later argument. */
static void pass_arguments(struct reader *reader, const struct lexeme *params,
                           const struct lexeme *arguments) {
    const struct lexeme *argument = arguments ? arguments + 1 : NULL;
    for (const struct lexeme *at = params + 1; at < params->partner && !lexeme_is(at + 1, ")"); at++) {
        const struct lexeme *end = lexeme_find(at, params->partner, ",");
        struct variable variable;
        const struct lexeme *declarator = read_type(reader, at, &variable);
        variable = read_declarator(reader, variable, declarator, end);
        if (variable.name && lexeme_is(variable.name + 1, "[")) {
            variable.is_pointer = true;
            variable.is_array = false;
        }
        if (argument && argument < arguments->partner) {
            const struct lexeme *until = lexeme_find(argument, arguments->partner, ",");
            assign(reader, &variable, read_expression(reader, argument, until));
            argument = until + 1;
        }
        variable.is_hidden = true;
        add_variable(reader, variable);
        at = end;
    }
}

static origins read_function(struct reader *reader, const struct lexeme *name,
                             const struct lexeme *arguments) {
    if (reader->depth >= MAX_DEPTH)
        return doubt_if(reader, true), 0;
    int variables = reader->variable_count, first_visible = reader->first_visible;
    struct control control = reader->control;
    origins outer_result = reader->result;
    reader->depth++;
    pass_arguments(reader, name + 1, arguments);
    for (int i = variables; i < reader->variable_count; i++)
        reader->variables[i].is_hidden = false;
    reader->first_visible = variables;
    reader->result = 0;
    reader->calls++;
    read_block(reader, lexeme_skip(name + 1));
    origins result = reader->result;
    reader->calls--;
    reader->depth--;
    drop_variables(reader, variables);
    reader->first_visible = first_visible;
    reader->control = control;
    reader->result = outer_result;
    return result;
}

RARE struct reading reading_of(const char *sources, const char *function, const bool is_wide[3]) {
    struct reading reading = {.needs_items = true, .is_partial = true, .held_outputs = FROM_OUTPUTS};
    struct lexemes lexemes;
    if (!lexemes_read(&lexemes, sources))
        return reading;
    struct reader *reader = calloc(1, sizeof *reader);
    if (reader && glossary_read(&reader->glossary, &lexemes)) {
        reader->is_wide = is_wide;
        struct name body = glossary_find(&reader->glossary, &(struct lexeme){token_at(function), NULL});
        if (body.meaning == NAME_HELPER)
            read_function(reader, body.lexeme, NULL);
        if (body.meaning == NAME_HELPER && reader->lexemes_read < MAX_READ_LEXEMES)
            reading = reader->reading;
        if (reading.hazard)
            reading.line = lexeme_line(reader->hazard_at, sources, &reading.path);
    }
    if (reader)
        free(reader->glossary.first);
    free(reader);
    free(lexemes.first);
    return reading;
}
