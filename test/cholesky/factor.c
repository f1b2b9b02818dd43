/* The tiled factor against a plain serial one, element by element. */
#include "factor.h"
#include "blas_threads.h"
#include "expect.h"
#include "harness.h"
#include "kernels.h"

#include <cblas.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Matrix new_matrix_with(int size, int side, double diagonal, int leading) {
    Matrix a = {size, side, (int)(first_seed % 1000) + size, diagonal, NULL, leading};
    a.tiles = test_memory(matrix_bytes(&a));
    fill_matrix(&a);
    return a;
}

static Matrix new_matrix(int size, int side, double diagonal) {
    return new_matrix_with(size, side, diagonal, 0);
}

/* Gives each element of a LAPACK array outside its lower half its own number. Returns how many lacked it. */
static int mark_the_rest(const Matrix *a) {
    int unmarked = 0;
    for (int i = 0; i < a->size * a->leading; i++) {
        if (i % a->leading < i / a->leading || i % a->leading >= a->size) {
            unmarked += a->tiles[i] != i;
            a->tiles[i] = i;
        }
    }
    return unmarked;
}

/* Into rows of `l`. Returns 0, or the order of the first minor that is not positive. */
static int factor_serially(const Matrix *a, double *l) {
    int n = a->size;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++) {
            double sum = *element_at(a, i, j);
            for (int k = 0; k < j; k++)
                sum -= l[i * n + k] * l[j * n + k];
            if (i == j && sum <= 0)
                return i + 1;
            l[i * n + j] = i == j ? sqrt(sum) : sum / l[j * n + j];
        }
    }
    return 0;
}

static void check_factor(TaskManager *tm, int size, int side, int leading) {
    set_context("size %d in tiles of %d, with a leading dimension of %d", size, side, leading);
    Matrix a = new_matrix_with(size, side, 1 + sqrt(size), leading);
    mark_the_rest(&a);
    double *l = test_memory((size_t)size * (size_t)size * sizeof *l), determinant = 0;
    EXPECT_EQUAL(factor_serially(&a, l), 0);
    EXPECT_OK(factor(tm, &a));
    int wrong = 0;
    for (int i = 0; i < size; i++) {
        for (int j = 0; j <= i; j++)
            wrong += !(fabs(*element_at(&a, i, j) - l[i * size + j]) < 1e-13);
        determinant += 2 * log(l[i * size + i]);
    }
    EXPECT_EQUAL(wrong, 0);
    EXPECT_EQUAL(mark_the_rest(&a), 0);
    EXPECT_NEAR(log_determinant(&a), determinant, 1e-13);
    EXPECT(residual(&a) < 1e-14);
}

TEST(factor_is_the_serial_one_for_any_size_and_tile) {
    static const int shapes[][2] = {{1, 1},   {7, 1},   {5, 8},    {64, 32},
                                    {65, 32}, {95, 32}, {100, 13}, {301, 96}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_factor(tm, shapes[i][0], shapes[i][1], 0);
    check_factor(tm, 400, choose_side(tm, 400), 0);
}

TEST(lapack_array_is_factored_in_place_and_keeps_its_other_elements) {
    static const int shapes[][3] = {{1, 1, 1},    {7, 1, 7},    {5, 8, 5},     {64, 32, 64},
                                    {65, 32, 65}, {95, 32, 98}, {100, 13, 128}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_factor(tm, shapes[i][0], shapes[i][1], shapes[i][2]);
    check_factor(tm, 301, choose_side(tm, 301), 301);
}

TEST(tile_may_have_more_rows_than_a_group_has_items) {
    if (!skip_if(ce_get_info(tm).store_bytes > 0, "no local store holds such tiles"))
        check_factor(tm, 310, 300, 0);
}

enum { KERNELS = 4 };
static atomic_int kernels_begun, kernels_done;

static void *call_next_kernel(void *unused) {
    double a = 4, c = 4;
    int kernel = kernels_begun++;
    if (kernel == 0)
        tile_potrf(1, &c, 1);
    else if (kernel == 1)
        tile_gemm(1, 1, &a, 1, &a, 1, &c, 1);
    else
        (kernel == 2 ? tile_trsm : tile_syrk)(1, 1, &a, 1, &c, 1);
    kernels_done++;
    return NULL;
}

/* More callers would overflow its table of buffers or, in a serial build, share one. */
TEST(kernels_wait_while_openblas_has_all_the_callers_that_it_was_built_for) {
    const char *limit = strstr(openblas_get_config(), "MAX_THREADS=");
    long callers = limit ? strtol(strchr(limit, '=') + 1, NULL, 10) : 1;
    kernels_begun = kernels_done = 0;
    for (long i = 0; i < callers; i++)
        enter_blas();
    pthread_t threads[KERNELS];
    int started = 0;
    while (started < KERNELS && pthread_create(&threads[started], NULL, call_next_kernel, NULL) == 0)
        started++;
    usleep(20000);
    EXPECT_EQUAL(kernels_done, 0);
    for (long i = 0; i < callers; i++)
        leave_blas();
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    EXPECT_EQUAL(kernels_done, KERNELS);
}

TEST(residual_shows_one_wrong_element) {
    Matrix a = new_matrix(100, 32, 11);
    EXPECT_OK(factor(tm, &a));
    *element_at(&a, 99, 40) += 1e-8;
    EXPECT(residual(&a) > 1e-12);
}

TEST(matrix_that_is_not_positive_definite_fails_at_its_first_bad_minor) {
    enum { SIZE = 150 };
    for (int diagonal = 0; diagonal < 7; diagonal += 2) {
        Matrix a = new_matrix(SIZE, 32, diagonal);
        char sentence[64];
        snprintf(sentence, sizeof sentence, "task 'potrf' failed: its body returned %d",
                 factor_serially(&a, test_memory(SIZE * SIZE * sizeof(double))));
        EXPECT_EQUAL(factor(tm, &a), CE_ERR_TASK);
        EXPECT_TEXT(ce_error(tm), sentence);
    }
}

/* The matrix is large enough that factor waits for its first pivots. */
TEST(early_failure_among_many_tiles_is_reported) {
    Matrix a = new_matrix(110, 1, 11);
    *element_at(&a, 1, 1) = -1;
    EXPECT_ERROR(factor(tm, &a), CE_ERR_TASK, "potrf", "returned 2");
    EXPECT_OK(ce_wait_all(tm));
}
