/* The tiled factor against a plain serial one, element by element. */
#include "factor.h"
#include "expect.h"
#include "harness.h"

#include <math.h>
#include <stdio.h>

static Matrix new_matrix(int size, int side, double diagonal) {
    Matrix a = {size, side, (int)(first_seed % 1000) + size, diagonal, NULL};
    a.tiles = test_memory(matrix_bytes(&a));
    fill_matrix(&a);
    return a;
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

static void check_factor(TaskManager *tm, int size, int side) {
    set_context("size %d in tiles of %d", size, side);
    Matrix a = new_matrix(size, side, 1 + sqrt(size));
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
    EXPECT_NEAR(log_determinant(&a), determinant, 1e-13);
    EXPECT(residual(&a) < 1e-14);
}

TEST(factor_is_the_serial_one_for_any_size_and_tile) {
    static const int shapes[][2] = {{1, 1},   {7, 1},   {5, 8},    {64, 32},
                                    {65, 32}, {95, 32}, {100, 13}, {301, 96}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_factor(tm, shapes[i][0], shapes[i][1]);
    check_factor(tm, 400, choose_side(tm, 400));
}

TEST(tile_may_have_more_rows_than_a_group_has_items) {
    if (!skip_if(ce_get_info(tm).store_bytes > 0, "no local store holds such tiles"))
        check_factor(tm, 310, 300);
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
