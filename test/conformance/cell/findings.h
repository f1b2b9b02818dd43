/* What the checker's sentences must hold. */
#ifndef TEST_CONFORMANCE_CELL_FINDINGS_H
#define TEST_CONFORMANCE_CELL_FINDINGS_H

#include "../support.h"

/* Wraps the call that a finding must point at. Keep it on one line: compilers number a longer one apart. */
#define AT_FAULT(call) (mark_fault(__FILE__, __LINE__), call)
void mark_fault(const char *file, int line);

/* Puts `t` on the last SPE, if there is one, so that a sentence cannot name the right SPE by default. */
HTask on_last_spe(TaskManager *tm, HTask t);

/* Waits for a task from on_last_spe, which must fail with a sentence that has its name, place and `rule`. */
void expect_finding(TaskManager *tm, ce_status status, const ce_definition *definition, const char *rule);

/* The latest sentence has the line of the latest AT_FAULT. */
void expect_line_at_fault(TaskManager *tm);

/* For a test that touches poison on purpose, which AddressSanitizer would end the program for. */
bool skip_under_asan(void);

#endif
