/* Finds what an expression reads and writes. */
#include "phases/reader.h"

#include <stdlib.h>
#include <string.h>

#define ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>= ++ --"

struct variable *find_variable(struct reader *reader, const struct lexeme *lexeme) {
    if (lexeme_is_word(lexeme) && !lexeme_is_among(lexeme - 1, ". ->"))
        for (int i = reader->variable_count; i-- > reader->first_visible;)
            if (!reader->variables[i].is_hidden && lexeme_equals(reader->variables[i].name, lexeme))
                return &reader->variables[i];
    return NULL;
}

bool is_type(struct reader *reader, const struct lexeme *lexeme) {
    return lexeme_is_word(lexeme) && !find_variable(reader, lexeme) &&
           glossary_find(&reader->glossary, lexeme).meaning == NAME_TYPE;
}

void assign(struct reader *reader, struct variable *variable, origins value) {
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
    return !lexeme_is(before, "]") && !strchr("0123456789.'", before->text[0]);
}

static bool is_parenthesised(struct reader *reader, const struct mention *mention) {
    return lexeme_is(mention->before, "(") && mention->before->partner == mention->after &&
           is_unary(reader, mention->before);
}

static bool differs_by_item(const struct reader *reader, const struct lexeme *field) {
    return lexeme_is_among(field, "x y z item_x item_y item_z") &&
           reader->is_wide[field->text[field->length - 1] - 'x'];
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
    if (!close || !lexeme_is(close - 2, ",") || !strchr("0123456789", close[-1].text[0]))
        return FROM_OUTPUTS;
    return output_bit(strtoul(close[-1].text, NULL, 0));
}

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
            /* A compound literal is a variable without a name, and a `;` means statements in an expression.
             */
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

origins read_expression(struct reader *reader, const struct lexeme *first, const struct lexeme *end) {
    origins value = read_values(reader, first, end);
    read_writes(reader, first, end, value);
    return value;
}

static bool is_failure_code(const struct lexeme *first, const struct lexeme *end) {
    first += lexeme_is(first, "-");
    return first + 1 == end && first->text[0] != '0' && first->length < 10 &&
           strspn(first->text, "0123456789") == first->length;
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

void read_effects(struct reader *reader, const struct lexeme *first, const struct lexeme *end) {
    while (first < end) {
        /* A comma between `?` and `:` does not end the expression. */
        const struct lexeme *until = lexeme_find(first, end, ", ?");
        until = lexeme_is(until, "?") ? end : until;
        read_effect(reader, first, until);
        first = until + 1;
    }
}
