#include "gpu/text/names.h"

/* No name of any kind may be one of these. */
static const char keywords[] =
    "global local constant private generic kernel kernel_exec read_only write_only read_write half pipe "
    "vec_step image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image3d_t sampler_t "
    "event_t";

/* A name at file scope clashes with these, or worse, joins their overloads. Those that Ceria's own macros
 * call, such as barrier, have to stay. */
static const char built_ins[] =
    "uchar ushort uint ulong abs_diff acospi add_sat all any asinpi atan2pi atanpi bitselect clamp clz cospi "
    "cross ctz degrees distance dot fast_distance fast_length fast_normalize fract hadd isequal isnotequal "
    "isordered length mad mad24 mad_hi mad_sat max maxmag min minmag mix mul24 mul_hi normalize popcount "
    "pown "
    "powr prefetch radians rhadd rootn rotate rsqrt select shuffle shuffle2 sign sincos sinpi smoothstep "
    "step "
    "sub_sat tanpi upsample";
static const char built_in_prefixes[] = "as_ convert_ get_image_ half_ native_ read_image vload vstore "
                                        "write_image work_group_ sub_group_";

static bool is_vector_type(struct token word) {
    struct token element = word;
    while (element.length > 0 && word.start[element.length - 1] >= '0' &&
           word.start[element.length - 1] <= '9')
        element.length--;
    return element.length < word.length && !token_is_among(word, "float2 float4") &&
           token_is_among(element, "char uchar short ushort int uint long ulong half float double");
}

static bool is_built_in(struct token word) {
    return token_is_among(word, built_ins) || token_starts_with(word, built_in_prefixes) ||
           is_vector_type(word) || c_library_is_built_in(word);
}

enum {
    CLAIM_AS_NAME = 1,  /* it is renamed */
    CLAIM_AS_MACRO = 2, /* it is undefined: some drivers have a macro for each built-in function */
    CLAIM_WAIVED = 4    /* the text gives C the keyword, as in `#define global` */
};

/* A name that finds no room keeps its clash, which the compiler reports. */
static void claim(struct names *names, struct token name, unsigned reason) {
    int i = 0;
    while (i < names->claim_count && !token_equals(names->claims[i].name, name))
        i++;
    if (i == MAX_CLAIMS)
        return;
    if (i == names->claim_count)
        names->claims[names->claim_count++] = (struct claim){name, 0};
    names->claims[i].reasons |= reason;
}

/* Whether this word at file scope is being declared. A prototype does not count, as it may be of C's own. */
static bool is_declared(struct token word) {
    struct token at = token_next_in_text(word);
    if (!token_is(at, "("))
        return token_is_among(at, "; = [ , } __attribute__");
    for (int depth = 1; depth > 0 && at.kind != TOKEN_END;) {
        at = token_next_in_text(at);
        depth += token_is(at, "(") - token_is(at, ")");
    }
    return token_is(token_next_in_text(at), "{");
}

static void survey_declaration(struct names *names, struct token word, enum side side) {
    if (token_is(token_next_in_text(word), "("))
        names->nesting.function = word;
    if (side == SIDE_BOTH && is_built_in(word))
        claim(names, word, CLAIM_AS_NAME);
    if (side == SIDE_BOTH || !c_library_is_built_in(word))
        c_library_note(&names->library, word, USE_OWN);
}

static void survey_code(struct names *names, struct token token, enum side side) {
    struct nesting *nesting = &names->nesting;
    nesting->braces += token_is(token, "{") - token_is(token, "}");
    nesting->parentheses += token_is(token, "(") - token_is(token, ")");
    if (nesting->braces == 0 && token_is_among(token, "enum } ; ("))
        nesting->is_in_enum = token_is(token, "enum");
    if (nesting->braces == 0 && token_is(token, "}"))
        nesting->function = token_at("");
    if (side == SIDE_BOTH && nesting->braces > 0 && nesting->function.length > 0 &&
        token.kind == TOKEN_WORD && token_is(token_next_in_text(token), "("))
        calls_note(&names->calls, nesting->function, token);
    bool is_at_file_scope = nesting->parentheses == 0 && (nesting->braces == 0 || nesting->is_in_enum);
    if (token.kind == TOKEN_WORD && is_at_file_scope && is_declared(token))
        survey_declaration(names, token, side);
}

static void survey_word(struct names *names, struct token word, struct token before, enum side side) {
    c_library_note(&names->library, word, side == SIDE_BOTH ? USE_SHARED : USE_ON_DEVICE);
    if (side != SIDE_BOTH)
        return;
    if (token_is_among(word, keywords))
        claim(names, word, CLAIM_AS_NAME);
    if (token_is_among(before, "ifdef ifndef defined") &&
        (token_is_among(word, built_ins) || c_library_is_function(word))) {
        claim(names, word, CLAIM_AS_MACRO);
        c_library_note(&names->library, word, USE_OWN);
    }
}

void names_survey(struct names *names, const char *line, enum side side) {
    struct token directive = line_directive(line), before = token_at("");
    bool is_host_typedef = side == SIDE_HOST && token_is(token_first(line), "typedef");
    for (struct token at = token_first(line); !token_ends_line(at); at = token_next(at)) {
        if (token_is_among(at, keywords) && (is_host_typedef || token_is(before, "define")))
            claim(names, at, CLAIM_WAIVED);
        if (side != SIDE_HOST && at.kind == TOKEN_WORD)
            survey_word(names, at, before, side);
        if (side != SIDE_HOST && directive.length == 0)
            survey_code(names, at, side);
        names->library.has_pastes |= side != SIDE_HOST && token_is(at, "##");
        if (!token_is(at, "("))
            before = at;
    }
}

static void write_undefined(FILE *text, struct token name) {
    fprintf(text, "#pragma push_macro(\"%.*s\")\n#undef %.*s\n", SPELLED(name), SPELLED(name));
}

static void write_library_name(void *text, struct token name) {
    write_undefined(text, name);
    fprintf(text, "#define %.*s " LIBRARY_PREFIX "%.*s\n", SPELLED(name), SPELLED(name));
}

void names_write(FILE *text, const struct names *names) {
    c_library_write(text, &names->library);
    c_library_each_name(&names->library, write_library_name, text);
    for (const struct claim *claim = names->claims; claim < names->claims + names->claim_count; claim++) {
        if (claim->reasons & CLAIM_WAIVED)
            continue;
        write_undefined(text, claim->name);
        if (claim->reasons & CLAIM_AS_NAME)
            fprintf(text, "#define %.*s " OWN_PREFIX "%.*s\n", SPELLED(claim->name), SPELLED(claim->name));
    }
}

static void write_restored(void *text, struct token name) {
    fprintf(text, "#pragma pop_macro(\"%.*s\")\n", SPELLED(name));
}

void names_write_end(FILE *text, const struct names *names, const char *body) {
    c_library_each_name(&names->library, write_restored, text);
    for (const struct claim *claim = names->claims; claim < names->claims + names->claim_count; claim++)
        if (!(claim->reasons & CLAIM_WAIVED) && !token_is(claim->name, body))
            write_restored(text, claim->name);
}
