#include "findings.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#ifdef __has_feature
#define HAS_ASAN __has_feature(address_sanitizer)
#elif defined __SANITIZE_ADDRESS__
#define HAS_ASAN true
#else
#define HAS_ASAN false
#endif

/* A body writes it, and the test reads it after the wait. */
static char fault[256];

void mark_fault(const char *file, int line) {
    (void)snprintf(fault, sizeof fault, "%s:%d", file, line);
}

HTask on_last_spe(TaskManager *tm, HTask t) {
    int spes = ce_get_info(tm).spes;
    return spes ? placed(t, CE_SPE(spes - 1)) : t;
}

/* A part that ends in a number must not match the start of a longer one. */
static void expect_whole(const char *sentence, const char *part) {
    if (!EXPECT_CONTAINS(sentence, part))
        return;
    const char *found = strstr(sentence, part);
    while (found && isdigit((unsigned char)found[strlen(part)]))
        found = strstr(found + 1, part);
    EXPECT(found != NULL);
}

void expect_finding(TaskManager *tm, ce_status status, const ce_definition *definition, const char *rule) {
    char place[32] = "the PPE";
    if (ce_get_info(tm).spes)
        (void)snprintf(place, sizeof place, "SPE %d", ce_get_info(tm).spes - 1);
    if (EXPECT_ERROR(ce_wait_all(tm), status, definition->name, rule))
        expect_whole(ce_error(tm), place);
}

void expect_line_at_fault(TaskManager *tm) {
    if (EXPECT(fault[0] != '\0'))
        expect_whole(ce_error(tm), fault);
    fault[0] = '\0';
}

bool skip_under_asan(void) {
    return skip_if(HAS_ASAN, "AddressSanitizer would stop it at the poison");
}
