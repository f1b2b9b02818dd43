/* The buffers that the tests of <ceria/cell.h> share, and their wrong and corrected tasks. */
#ifndef TEST_CONFORMANCE_CELL_RIG_H
#define TEST_CONFORMANCE_CELL_RIG_H

#include "findings.h"

#include <ceria/cell.h>

enum { RIG_BYTES = 65536, LINE = 128, NOTES = 32 };

/* `in` is remote input 0, with no zero byte. `out` is remote output 0, and zeroed. Both are 128-aligned.
 * `notes` is output 1, an ordinary one, in which a body leaves what it saw for the test to judge. */
typedef struct Rig {
    uint8_t *in, *out;
    int64_t *notes;
} Rig;

Rig new_rig(void);
HTask rig_task(TaskManager *tm, const ce_definition *definition, Rig rig);

/* Runs the task once on a new rig, with `param` as parameter 0, and expects it to pass. */
Rig run_rig(TaskManager *tm, const ce_definition *definition, int64_t param);

/* The first notes are these values. */
#define EXPECT_NOTES(rig, ...)                                                                               \
    expect_notes(SITE("a note"), rig, (const int64_t[]){__VA_ARGS__},                                        \
                 COUNT_OF(((const int64_t[]){__VA_ARGS__})))
void expect_notes(Site site, Rig rig, const int64_t *expected, size_t count);

/* For bodies. */
ce_addr in_at(const SchedTask *s, int64_t offset);
ce_addr out_at(const SchedTask *s, int64_t offset);
int own_number(const SchedTask *s); /* of the SPE */
int64_t *notes_of(const SchedTask *s, void *wbuf);
void get_now(const SchedTask *s, void *local, ce_addr remote, size_t bytes);
void put_now(const SchedTask *s, const void *local, ce_addr remote, size_t bytes);

/* Twins are one body, which makes its mistake in an AT_FAULT call if is_wrong, and otherwise copies the
 * first LINE bytes of `in` to `out`. The wrong one runs first, so the other also shows that the SPE has
 * recovered. `variant` is parameter 1. */
bool is_wrong(const SchedTask *s);
void check_twin_variant(TaskManager *tm, const ce_definition *definition, int64_t variant, ce_status status,
                        const char *rule);
void check_twins(TaskManager *tm, const ce_definition *definition, const char *rule);

/* The whole job of a corrected twin. */
int copy_first_line(const SchedTask *s);

#endif
