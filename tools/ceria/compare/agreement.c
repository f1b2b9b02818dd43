#include "agreement.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const value_type_names[] = {"text", "u8", "f32", "f64", NULL};

static char *keep(char *to, const char *from, size_t size) {
    return (char *)memmove(to, from, size) + size;
}

/* What stays may move back to `to` while the rest is searched, since a match looks only one character back
 * and that is the end of the match before. */
static char *keep_unmatched(char *to, const char *line, regoff_t length, const regex_t *pattern) {
    regoff_t kept_from = 0;
    for (regoff_t from = 0; from < length;) {
        regmatch_t match = {from, length};
        if (regexec(pattern, line, 1, &match, REG_STARTEND) != 0)
            break;
        from = match.rm_eo + (match.rm_eo == match.rm_so);
        if (match.rm_eo > match.rm_so) {
            to = keep(to, line + kept_from, (size_t)(match.rm_so - kept_from));
            kept_from = match.rm_eo;
        }
    }
    return keep(to, line + kept_from, (size_t)(length - kept_from));
}

void remove_matches(Bytes *bytes, const regex_t *pattern) {
    enum { LONGEST_LINE = 1 << 30 }; /* regexec counts in ints */
    char *to = bytes->start;
    for (const char *line = bytes->start, *end = line + bytes->size; line < end;) {
        size_t room = end - line < LONGEST_LINE ? (size_t)(end - line) : LONGEST_LINE;
        const char *newline = memchr(line, '\n', room);
        size_t length = newline ? (size_t)(newline - line) : room;
        to = keep_unmatched(to, line, (regoff_t)length, pattern);
        if (newline)
            *to++ = '\n';
        line += length + (newline != NULL);
    }
    *to = '\0';
    bytes->size = (size_t)(to - bytes->start);
}

/* A long double holds any 64-bit checksum exactly. */
static bool numbers_agree(long double expected, long double actual, Tolerance tolerance, double *largest) {
    if (!isfinite(expected) || !isfinite(actual))
        return expected == actual || (isnan(expected) && isnan(actual));
    long double difference = fabsl(expected - actual);
    if (difference > tolerance.absolute + tolerance.relative * fabsl(expected))
        return false;
    *largest = fmax(*largest, (double)difference);
    return true;
}

static bool is_exact(Tolerance tolerance) {
    return tolerance.absolute == 0 && tolerance.relative == 0;
}

static const size_t value_sizes[] = {[AS_TEXT] = 1, [AS_U8] = 1, [AS_F32] = 4, [AS_F64] = 8};

static double value_at(const char *address, ValueType type) {
    union {
        unsigned char u8;
        float f32;
        double f64;
    } value;
    memcpy(&value, address, value_sizes[type]);
    return type == AS_F64 ? value.f64 : type == AS_F32 ? value.f32 : value.u8;
}

static bool arrays_agree(Bytes reference, Bytes result, Tolerance tolerance, double *largest,
                         Problem *difference) {
    size_t size = value_sizes[tolerance.type];
    if (reference.size != result.size)
        return fail(difference, "it has %zu bytes, where ppe's has %zu", result.size, reference.size);
    if (result.size % size != 0)
        return fail(difference, "its %zu bytes are not a whole number of %s values", result.size,
                    value_type_names[tolerance.type]);
    for (size_t at = 0; at < result.size; at += size) {
        if (memcmp(reference.start + at, result.start + at, size) == 0)
            continue;
        double expected = value_at(reference.start + at, tolerance.type);
        double actual = value_at(result.start + at, tolerance.type);
        int digits = tolerance.type == AS_F64 ? 17 : 9;
        if (is_exact(tolerance) || !numbers_agree(expected, actual, tolerance, largest))
            return fail(difference, "at byte %zu it has %.*g, where ppe's has %.*g", at, digits, actual,
                        digits, expected);
    }
    return true;
}

typedef struct Reader {
    const char *start, *at, *end;
} Reader;

static Reader reader_of(Bytes bytes) {
    return (Reader){bytes.start, bytes.start, bytes.start + bytes.size};
}

/* Digits inside a name, as in x86 or v1.2, are text. */
static bool is_at_number(Reader reader) {
    const char *at = reader.at;
    unsigned char before = at > reader.start ? (unsigned char)at[-1] : ' ';
    if (isalnum(before) || before == '_' || before == '.')
        return false;
    at += *at == '-' || *at == '+';
    at += *at == '.';
    return isdigit((unsigned char)*at);
}

/* Passes one piece that agrees in both: a number, a run of blanks, whose length may follow a number's, or a
 * byte. */
static bool pass_alike(Reader *expected, Reader *actual, Tolerance tolerance, double *largest) {
    size_t lengths[2] = {1, 1};
    if (!is_exact(tolerance) && is_at_number(*expected) && is_at_number(*actual)) {
        char *ends[2];
        if (!numbers_agree(strtold(expected->at, &ends[0]), strtold(actual->at, &ends[1]), tolerance,
                           largest))
            return false;
        lengths[0] = (size_t)(ends[0] - expected->at);
        lengths[1] = (size_t)(ends[1] - actual->at);
    } else if (!is_exact(tolerance) && (*expected->at == ' ' || *actual->at == ' ')) {
        lengths[0] = strspn(expected->at, " ");
        lengths[1] = strspn(actual->at, " ");
    } else if (*expected->at != *actual->at) {
        return false;
    }
    expected->at += lengths[0];
    actual->at += lengths[1];
    return true;
}

typedef struct Excerpt {
    char text[96];
} Excerpt;

/* The part of the line around the reader. */
static Excerpt excerpt_at(Reader reader) {
    enum { MARGIN = 40 };
    if (reader.at == reader.end && (reader.at == reader.start || reader.at[-1] == '\n'))
        return (Excerpt){"nothing"};
    const char *from = reader.at, *until = reader.at;
    while (from > reader.start && from[-1] != '\n' && reader.at - from < MARGIN)
        from--;
    while (until < reader.end && *until != '\n' && until - reader.at < MARGIN)
        until++;
    Excerpt excerpt;
    snprintf(excerpt.text, sizeof excerpt.text, "'%.*s'", (int)(until - from), from);
    return excerpt;
}

static bool texts_agree(Bytes reference, Bytes result, Tolerance tolerance, double *largest,
                        Problem *difference) {
    Reader expected = reader_of(reference), actual = reader_of(result);
    while (expected.at < expected.end && actual.at < actual.end)
        if (!pass_alike(&expected, &actual, tolerance, largest))
            break;
    if (expected.at == expected.end && actual.at == actual.end)
        return true;
    size_t line = 1;
    for (const char *at = actual.start; at < actual.at; at++)
        line += *at == '\n';
    return fail(difference, "line %zu has %s, where ppe's has %s", line, excerpt_at(actual).text,
                excerpt_at(expected).text);
}

bool results_agree(Bytes reference, Bytes result, Tolerance tolerance, double *largest, Problem *difference) {
    if (reference.size == result.size && memcmp(reference.start, result.start, result.size) == 0)
        return true;
    bool is_text = tolerance.type == AS_TEXT && !memchr(reference.start, '\0', reference.size);
    if (is_text)
        return texts_agree(reference, result, tolerance, largest, difference);
    if (tolerance.type != AS_TEXT)
        return arrays_agree(reference, result, tolerance, largest, difference);
    arrays_agree(reference, result, (Tolerance){0}, largest, difference);
    Problem first = *difference;
    return fail(difference, "%s%s", first.text,
                is_exact(tolerance) ? "" : "; it is not text, so a tolerance needs --as");
}
