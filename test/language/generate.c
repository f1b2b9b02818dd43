/* Usage: generate SEED. Writes a task file of random expressions, none with undefined behaviour. */
#include "expressions.h"

#include <stdio.h>
#include <stdlib.h>

enum { INTEGER_DEPTH = 4, REAL_DEPTH = 3 };

static uint64_t state;

static unsigned below(size_t count) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((state >> 33) % count);
}

#define ONE_OF(...)                                                                                          \
    ((const char *[]){__VA_ARGS__}[below(sizeof(const char *[]){__VA_ARGS__} / sizeof(char *))])

static void write_integer(int depth);

/* In a form, @ is any integer, and the other capitals after a $ are chosen below. */
static void write_form(const char *form, int depth) {
    for (const char *at = form; *at; at++) {
        if (*at == '@') {
            write_integer(depth - 1);
            continue;
        }
        switch (*at == '$' ? *++at : '\0') {
        case 'N': /* a type so narrow that an int holds a sum or a product with a byte */
            fputs(ONE_OF("char", "signed char", "unsigned char", "short", "uint16_t", "int_least8_t", "bool"),
                  stdout);
            break;
        case 'S': /* a signed type of 64 bits */
            fputs(ONE_OF("long", "long long", "signed long long int", "int64_t", "intmax_t", "ptrdiff_t"),
                  stdout);
            break;
        case 'U':
            fputs(ONE_OF("unsigned long long", "long long unsigned", "uint64_t", "size_t", "uint_fast32_t"),
                  stdout);
            break;
        case 'W': /* a wide unsigned constant */
            printf("0x%XAB%X", below(1U << 28) + 1, below(1U << 28));
            fputs(ONE_OF("ULL", "ull", "LLU", "uLL", "llu", "UL"), stdout);
            break;
        case 'P': /* a positive constant of any type */
            printf("%u", below(1000) + 1);
            fputs(ONE_OF("", "U", "L", "UL", "LL", "ll", "ULL"), stdout);
            break;
        case 'B':
            printf("%u", below(32));
            break;
        case 'I':
            printf("%u", below(OPERANDS));
            break;
        case 'A':
            fputs(ONE_OF("+", "-", "*"), stdout);
            break;
        case 'O': /* an operator that cannot overflow */
            fputs(ONE_OF("&", "|", "^", "^", "<", ">=", "!="), stdout);
            break;
        default:
            putchar(*at);
        }
    }
}

static void write_integer(int depth) {
    if (depth == 0)
        write_form(ONE_OF("in->words[$I]", "in->words[$I]", "(int)in->words[$I]", "($S)in->words[$I]",
                          "(unsigned)in->words[$I]", "($N)in->words[$I]", "$P", "'\\xC3'", "CHAR_MAX",
                          "LLONG_MIN"),
                   0);
    else
        write_form(ONE_OF("(@ $A $W)", "(($U)@ $A @)", "((unsigned)@ $A (int)@)", "(($N)@ $A (char)@)",
                          "(($S)(int)@ $A (int)@)", "(@ $O @)", "(@ / $P)", "(@ % $P)", "(@ >> $B)",
                          "(($U)@ << $B)", "(@ & 1 ? @ : @)", "(~@)", "($N)@", "($S)@", "(-($N)@)",
                          "(abs(($N)@) - 100)", "(labs((int)@) - 99999)", "(llabs((int)@) / -3)",
                          "(@ ^ sizeof(@))", "lround((short)@ / 8.0)", "lrintf((short)@ / 4.0F)",
                          "(int)sqrt((uint16_t)@)", "($S)floor((int)@)", "($S)pow((signed char)@, 3)",
                          "($S)fmod((int)@, $P)"),
                   depth);
}

/* What is known of a positive real expression. `error` bounds the relative difference between two machines.
 */
struct real {
    bool is_double;
    double error;
};

/* OpenCL allows some functions 16 units in the last place, and the C library has an error too. */
static struct real rounded(bool is_double, double error) {
    return (struct real){is_double, error + 20 * (is_double ? 0x1p-52 : 0x1p-23)};
}

/* No function here magnifies an error, and none of these values overflows. */
static struct real write_real(int depth, bool may_be_integer) {
    if (depth == 0 || below(5) == 0) {
        unsigned kind = below(may_be_integer ? 6 : 4);
        write_form((const char *[]){"in->floats[$I]", "1.7F", "in->doubles[$I]", "0.7", "$P",
                                    "((uint8_t)in->words[$I] + 1)"}[kind],
                   0);
        return (struct real){kind == 2 || kind == 3, 0};
    }
    unsigned kind = below(3);
    bool is_double = below(2);
    if (kind == 0) {
        putchar('(');
        struct real a = write_real(depth - 1, false);
        fputs(ONE_OF(" + ", " * ", " / "), stdout);
        struct real b = write_real(depth - 1, true);
        putchar(')');
        return rounded(a.is_double || b.is_double, a.error + b.error);
    }
    printf("%s%s(",
           kind == 1 ? ONE_OF("sqrt", "cbrt", "log1p", "atan", "tanh", "asinh", "erf", "fabs")
                     : ONE_OF("hypot", "fmax", "fmin", "atan2", "copysign"),
           is_double ? "" : "f");
    double error = write_real(depth - 1, true).error;
    if (kind == 2) {
        fputs(", ", stdout);
        error += write_real(depth - 1, true).error;
    }
    putchar(')');
    return rounded(is_double, error);
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    state = strtoull(argv[1], NULL, 10);
    puts("#include \"expressions.h\"\n#include <limits.h>\n#include <stdlib.h>\n"
         "static int evaluate(SchedTask *s, void *rbuf, void *wbuf) {\n"
         "CE_GLOBAL const Operands *in = ce_get_input(s, rbuf, 0);\n"
         "CE_GLOBAL Result *out = ce_get_output(s, wbuf, 0);");
    for (int i = 0; i < EXPRESSIONS; i++) {
        printf("out[%d].line = __LINE__; out[%d].integer = ", i, i);
        write_integer(1 + (int)below(INTEGER_DEPTH));
        printf("; out[%d].real = ", i);
        double error = write_real(REAL_DEPTH, false).error;
        printf("; out[%d].error = %a;\n", i, error);
    }
    puts("return 0;\n}\nCE_DEFINE_TASK(evaluate);");
    return 0;
}
