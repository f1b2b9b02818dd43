/* Follows a body's declarations, branches, phases and calls. */
#include "os/error.h"
#include "phases/reader.h"

#include <stdlib.h>
#include <string.h>

static void note_hazard(struct reader *reader, const struct lexeme *at, const char *hazard) {
    doubt_if(reader, true);
    if (!reader->hazard_at) {
        reader->hazard_at = at;
        reader->reading.hazard = hazard;
    }
}

/* ---- Variables ---- */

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
        if (lexeme_equals(at, label) && lexeme_is(at + 1, ":") && !lexeme_is_among(at - 1, "? case"))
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

origins read_function(struct reader *reader, const struct lexeme *name, const struct lexeme *arguments) {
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
        struct name body =
            glossary_find(&reader->glossary, &(struct lexeme){function, strlen(function), NULL});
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
