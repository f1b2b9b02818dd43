/* The tests of the FFT example, and what main.c gives them. */
#ifndef TEST_FFT_SUITES_H
#define TEST_FFT_SUITES_H

#include "filter.h"

#include <CUnit/CUnit.h>

/* Set for the length of a suite. */
extern TaskManager *manager;
extern const FilterStages *stages;

/* Each list ends with CU_TEST_INFO_NULL. */
extern const CU_TestInfo filter_tests[], jpeg_tests[];

#endif
