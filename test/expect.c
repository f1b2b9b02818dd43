#include "expect.h"

#include <CUnit/CUnit.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char context[128];

void set_context(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

void clear_context(void) {
    context[0] = '\0';
}

__attribute__((format(printf, 3, 4))) static bool record(Site site, bool holds, const char *format, ...) {
    char detail[2048], message[4096] = "";
    if (!holds) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(detail, sizeof detail, format, arguments);
        va_end(arguments);
        (void)snprintf(message, sizeof message, "%s%s%s %s", context, context[0] ? ": " : "", site.expression,
                       detail);
    }
    CU_assertImplementation(holds, site.line, message, site.file, "", CU_FALSE);
    return holds;
}

bool expect_true(Site site, bool condition) {
    return record(site, condition, "is false");
}

bool expect_equal(Site site, int64_t actual, int64_t expected) {
    return record(site, actual == expected, "is %" PRId64 ", not %" PRId64, actual, expected);
}

bool expect_near(Site site, double actual, double expected, double relative_error) {
    return record(site, fabs(actual - expected) <= relative_error * fabs(expected), "is %.17g, not %.17g",
                  actual, expected);
}

bool expect_bytes(Site site, const void *actual, const void *expected, size_t bytes) {
    const unsigned char *got = actual, *wanted = expected;
    for (size_t i = 0; i < bytes; i++)
        if (got[i] != wanted[i])
            return record(site, false, "has %d at byte %zu, not %d", got[i], i, wanted[i]);
    return expect_true(site, true);
}

bool expect_ramp(Site site, const uint32_t *words, size_t count, uint32_t first, uint32_t step) {
    uint32_t wanted = first;
    for (size_t i = 0; i < count; i++, wanted += step)
        if (words[i] != wanted)
            return record(site, false, "has %" PRIu32 " at word %zu, not %" PRIu32, words[i], i, wanted);
    return expect_true(site, true);
}

bool expect_text(Site site, const char *actual, const char *expected) {
    return record(site, strcmp(actual, expected) == 0, "is \"%s\", not \"%s\"", actual, expected);
}

bool expect_contains(Site site, const char *text, const char *part) {
    return record(site, !part || strstr(text, part), "does not mention \"%s\": \"%s\"", part ? part : "",
                  text);
}

bool expect_status(Site site, ce_status actual, ce_status expected, const char *name, const char *word) {
    const char *sentence = actual == CE_OK ? "" : ce_error(NULL);
    return record(site, actual == expected, "returned %d, not %d: \"%s\"", actual, expected, sentence) &&
           expect_contains(site, sentence, name) && expect_contains(site, sentence, word);
}

bool expect_refused(Site site, TaskManager *tm, ce_status spawn, const char *name, const char *word) {
    bool refused = expect_status(site, spawn, CE_ERR_USAGE, name, word);
    site.expression = "the wait after the refusal";
    return expect_status(site, ce_wait_all(tm), CE_ERR_USAGE, name, word) && refused;
}
