#include "gpu/text/c_library.h"

#include <string.h>

enum kind {
    REAL,       /* of doubles, with a version for floats that ends in f */
    VECTOR_TOO, /* the same, and OpenCL's takes vectors in the same way */
    MACRO,      /* in C, a macro for either type */
    PLAIN
};

struct function {
    const char *name;
    enum kind kind;
    const char *maker;  /* its macro in c_library.cl */
    const char *native; /* what that builds it from, if OpenCL C lacks the name */
};

#define UNARY(name)                                                                                          \
    { #name, VECTOR_TOO, "UNARY", NULL }
#define BINARY(name)                                                                                         \
    { #name, VECTOR_TOO, "BINARY", NULL }
#define TEST(name)                                                                                           \
    { #name, MACRO, "TEST", NULL }
#define COMPARISON(name)                                                                                     \
    { #name, MACRO, "COMPARISON", NULL }

/* clang-format off */
static const struct function functions[] = {
    UNARY(acos), UNARY(acosh), UNARY(asin), UNARY(asinh), UNARY(atan), UNARY(atanh), UNARY(cbrt), UNARY(ceil),
    UNARY(cos), UNARY(cosh), UNARY(erf), UNARY(erfc), UNARY(exp), UNARY(exp2), UNARY(exp10), UNARY(expm1),
    UNARY(fabs), UNARY(floor), UNARY(lgamma), UNARY(log), UNARY(log10), UNARY(log1p), UNARY(log2), UNARY(logb),
    UNARY(rint), UNARY(round), UNARY(sin), UNARY(sinh), UNARY(sqrt), UNARY(tan), UNARY(tanh), UNARY(tgamma),
    UNARY(trunc),
    BINARY(atan2), BINARY(copysign), BINARY(fdim), BINARY(fmax), BINARY(fmin), BINARY(fmod), BINARY(hypot),
    BINARY(nextafter), BINARY(remainder),
    TEST(isfinite), TEST(isnan), TEST(isnormal), TEST(signbit),
    COMPARISON(isgreater), COMPARISON(isgreaterequal), COMPARISON(isless), COMPARISON(islessequal),
    COMPARISON(islessgreater), COMPARISON(isunordered),
    {"isinf", MACRO, "INFINITY", NULL},
    {"fpclassify", MACRO, "CLASS", "isnormal"},
    {"pow", VECTOR_TOO, "POWER", NULL},
    {"fma", VECTOR_TOO, "TERNARY", NULL},
    {"nearbyint", REAL, "UNARY", "rint"},
    {"ilogb", REAL, "TO_INT", NULL},
    {"lrint", REAL, "TO_LONG", "rint"},
    {"llrint", REAL, "TO_LONG", "rint"},
    {"lround", REAL, "TO_LONG", "round"},
    {"llround", REAL, "TO_LONG", "round"},
    {"ldexp", REAL, "SCALE", NULL},
    {"scalbn", REAL, "SCALE", "ldexp"},
    {"scalbln", REAL, "SCALE", "ldexp"},
    {"frexp", REAL, "EXPONENT", NULL},
    {"modf", REAL, "FRACTION", NULL},
    {"remquo", REAL, "QUOTIENT", NULL},
    {"nan", REAL, "NAN", NULL},
    {"abs", PLAIN, "ABS", NULL},
    {"labs", PLAIN, "ABS_LONG", ""},
    {"llabs", PLAIN, "ABS_LONG", ""},
    {"memcpy", PLAIN, "COPY", ""},
    {"memset", PLAIN, "FILL", ""},
};
/* clang-format on */

enum { FUNCTIONS = sizeof functions / sizeof *functions, NAME_BYTES = 24, SHORTEST_PART = 3 };

_Static_assert(FUNCTIONS <= (int)MAX_C_FUNCTIONS, "each function has its uses");

static int versions_of(int i) {
    return functions[i].kind == REAL || functions[i].kind == VECTOR_TOO ? 2 : 1;
}

static struct token name_of(int i, bool is_float, char name[NAME_BYTES]) {
    size_t length = strlen(functions[i].name);
    memcpy(name, functions[i].name, length);
    name[length] = 'f';
    return (struct token){TOKEN_WORD, name, length + is_float};
}

static bool is_built_in(int i, bool is_float) {
    return !is_float && !functions[i].native;
}

/* Returns the function's number, or -1. */
static int find(struct token word, bool *is_float) {
    char name[NAME_BYTES];
    for (int i = 0; i < FUNCTIONS; i++)
        for (int version = 0; version < versions_of(i); version++)
            if (*word.start == *functions[i].name && token_equals(word, name_of(i, version, name))) {
                *is_float = version;
                return i;
            }
    return -1;
}

void c_library_note(struct c_library *library, struct token word, enum use use) {
    bool is_float = false;
    int found = find(word, &is_float);
    if (found >= 0)
        library->uses[found][is_float] |= (unsigned char)use;
    for (int i = 0; i < FUNCTIONS && word.length >= SHORTEST_PART; i++)
        if (memmem(functions[i].name, strlen(functions[i].name), word.start, word.length))
            for (int version = 0; version < versions_of(i); version++)
                library->uses[i][version] |= USE_IN_PART;
}

bool c_library_is_built_in(struct token word) {
    bool is_float = false;
    int found = find(word, &is_float);
    return found >= 0 && is_built_in(found, is_float);
}

bool c_library_is_function(struct token word) {
    bool is_float = false;
    int found = find(word, &is_float);
    return found >= 0 && functions[found].kind != MACRO;
}

static bool is_wanted(const struct c_library *library, int i, bool is_float) {
    unsigned uses = library->uses[i][is_float];
    bool may_be_pasted = library->has_pastes && (uses & USE_IN_PART);
    if (uses & USE_OWN)
        return false;
    if (is_built_in(i, is_float))
        return (uses & USE_SHARED) || (may_be_pasted && library->is_portable && !(uses & USE_ON_DEVICE));
    return (uses & (USE_SHARED | USE_ON_DEVICE)) || may_be_pasted;
}

static void write_function(FILE *text, int i, struct token name, const char *type) {
    const struct function *function = &functions[i];
    fprintf(text, "CE_%s_(ce_c_%.*s, %s, %s)\n", function->maker, SPELLED(name), type,
            function->native ? function->native : function->name);
}

void c_library_write(FILE *text, const struct c_library *library) {
    for (int i = 0; i < FUNCTIONS; i++) {
        char spelling[NAME_BYTES];
        if (versions_of(i) > 1 && is_wanted(library, i, true))
            write_function(text, i, name_of(i, true, spelling), "float");
        if (!is_wanted(library, i, false))
            continue;
        struct token name = name_of(i, false, spelling);
        write_function(text, i, name, "ce_real_");
        if (versions_of(i) > 1)
            fprintf(text, "CE_REFUSE_INTEGERS_(ce_c_%.*s)\n", SPELLED(name));
        if (functions[i].kind == VECTOR_TOO && (library->uses[i][0] & USE_ON_DEVICE)) {
            write_function(text, i, name, "float2");
            write_function(text, i, name, "float4");
        }
    }
}

void c_library_each_name(const struct c_library *library, void (*visit)(void *context, struct token name),
                         void *context) {
    char name[NAME_BYTES];
    for (int i = 0; i < FUNCTIONS; i++)
        for (int version = 0; version < versions_of(i); version++)
            if (is_wanted(library, i, version))
                visit(context, name_of(i, version, name));
}
