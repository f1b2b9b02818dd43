/* CUnit assertions that show the values at fault. Each returns whether it held. For the main thread only,
 * as CUnit has no locks. */
#ifndef TEST_EXPECT_H
#define TEST_EXPECT_H

#include <ceria/ceria.h>

typedef struct Site {
    const char *file;
    unsigned line;
    const char *expression;
} Site;

#define SITE(expression) ((Site){__FILE__, __LINE__, expression})

/* Adds a remark, such as a seed, to the failures of the rest of the test. */
__attribute__((format(printf, 1, 2))) void set_context(const char *format, ...);
void clear_context(void);

bool expect_true(Site site, bool condition);
bool expect_equal(Site site, int64_t actual, int64_t expected);
bool expect_near(Site site, double actual, double expected, double relative_error);
bool expect_bytes(Site site, const void *actual, const void *expected, size_t bytes);
bool expect_ramp(Site site, const uint32_t *words, size_t count, uint32_t first, uint32_t step);
bool expect_text(Site site, const char *actual, const char *expected);
bool expect_contains(Site site, const char *text, const char *part);
bool expect_status(Site site, ce_status actual, ce_status expected, const char *name, const char *word);
bool expect_refused(Site site, TaskManager *tm, ce_status spawn, const char *name, const char *word);

#define EXPECT(condition) expect_true(SITE(#condition), condition)
#define EXPECT_EQUAL(actual, expected) expect_equal(SITE(#actual), (int64_t)(actual), (int64_t)(expected))
#define EXPECT_NEAR(actual, expected, relative_error)                                                        \
    expect_near(SITE(#actual), actual, expected, relative_error)
#define EXPECT_BYTES(actual, expected, bytes) expect_bytes(SITE(#actual), actual, expected, bytes)
#define EXPECT_TEXT(actual, expected) expect_text(SITE(#actual), actual, expected)
#define EXPECT_CONTAINS(text, part) expect_contains(SITE(#text), text, part)

/* Word i is first + i * step. */
#define EXPECT_RAMP(words, count, first, step) expect_ramp(SITE(#words), words, count, first, step)

#define EXPECT_OK(call) expect_status(SITE(#call), call, CE_OK, NULL, NULL)

/* The call fails with `status`, and ce_error holds `name` and `word`, either of which may be NULL. */
#define EXPECT_ERROR(call, status, name, word) expect_status(SITE(#call), call, status, name, word)

/* The spawn fails as a usage mistake, and the next wait says the same. */
#define EXPECT_REFUSED(tm, spawn, name, word) expect_refused(SITE(#spawn), tm, spawn, name, word)

#endif
