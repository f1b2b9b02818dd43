/* Each function gives one parser a text that ends in a null byte, and aborts if the result breaks a promise.
 */
#ifndef TEST_FUZZ_PARSERS_H
#define TEST_FUZZ_PARSERS_H

#include "faults/mock/mock.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

typedef void Parser(char *text);
Parser fuzz_quota, fuzz_devices, fuzz_sources, fuzz_log, fuzz_settings, fuzz_options;

/* Takes the text up to the next bar. */
static inline char *next_field(char **text) {
    static char empty[1];
    return *text ? strsep(text, "|") : empty;
}

#endif
