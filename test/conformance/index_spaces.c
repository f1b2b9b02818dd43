/* ce_iterate runs each index exactly once. */
#include "support.h"

CE_EXTERN_TASK(count_visits);
CE_EXTERN_TASK(sign_own_word);
CE_EXTERN_TASK(affine_at_x);
CE_EXTERN_TASK(affine_element);

/* The counters past the end catch the surplus items of a launch that was rounded up. */
static void check_visits(TaskManager *tm, const ce_definition *definition, size_t nx, size_t ny, size_t nz) {
    size_t count = nx * ny * nz, bytes = (count + WORDS) * WORD;
    uint32_t *visits = new_words(count + WORDS);
    set_context("%zu x %zu x %zu", nx, ny, nz);
    EXPECT_OK(ce_iterate(placed(task_writing(tm, definition, visits, bytes), where_it_fits(tm, bytes)), nx,
                         ny, nz));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(visits, count, 1, 0);
    EXPECT_RAMP(visits + count, WORDS, 0, 0);
}

static void check_whole_and_sliced(TaskManager *tm, size_t nx, size_t ny, size_t nz) {
    check_visits(tm, CE_TASK(count_visits), nx, ny, nz);
    size_t count = nx * ny * nz;
    uint32_t *words = new_words(count + WORDS);
    HTask t = task_writing(tm, CE_TASK(sign_own_word), words, (count + WORDS) * WORD);
    ce_slice_output(t, 0, slice_per_index(WORD, nx, ny));
    EXPECT_OK(ce_iterate(t, nx, ny, nz));
    EXPECT_OK(ce_wait(t));
    EXPECT_RAMP(words, count, 1, 1);
    EXPECT_RAMP(words + count, WORDS, 0, 0);
}

static const size_t lengths[] = {0, 1, 65, 1000003};

TEST(each_index_runs_once_along_each_axis) {
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        check_whole_and_sliced(tm, lengths[i], 1, 1);
        check_whole_and_sliced(tm, 1, lengths[i], 1);
        check_whole_and_sliced(tm, 1, 1, lengths[i]);
    }
}

TEST(each_index_runs_once_in_two_and_three_dimensions) {
    check_whole_and_sliced(tm, 257, 131, 1);
    check_whole_and_sliced(tm, 3, 5, 7);
    check_whole_and_sliced(tm, 67, 2, 129);
    check_whole_and_sliced(tm, 9, 0, 9);
}

static int visit_on_host(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    uint32_t *visits = ce_get_output(s, wbuf, 0);
    visits[s->x + s->nx * (s->y + s->ny * s->z)]++;
    return 0;
}
CE_DEFINE_HOST_TASK(visit_on_host);

TEST(host_task_runs_an_index_space) {
    check_visits(tm, CE_TASK(visit_on_host), 65, 3, 2);
    check_visits(tm, CE_TASK(visit_on_host), 0, 3, 2);
}

TEST(vectorised_loops_cover_any_length) {
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        size_t count = lengths[i];
        uint32_t *in = new_ramp(count, 0, 1), *out = new_words(count + 1);
        HTask whole = affine_task_of(tm, CE_TASK(affine_at_x), in, out, count, 2, 1);
        ce_iterate(placed(whole, where_it_fits(tm, 2 * count * WORD)), count, 1, 1);
        HTask in_place = affine_task_of(tm, CE_TASK(affine_element), out, out, count, 3, 0);
        ce_slice_input(in_place, 0, ce_elements(WORD));
        ce_slice_output(in_place, 0, ce_elements(WORD));
        ce_iterate(in_place, count, 1, 1);
        set_context("%zu words", count);
        EXPECT_OK(ce_wait_all(tm));
        EXPECT_RAMP(out, count, 3, 6);
        EXPECT_EQUAL(out[count], 0);
    }
}

TEST(empty_index_space_keeps_its_place_in_the_order) {
    uint32_t *words = new_words(WORDS);
    ce_spawn(fill_task(tm, words, WORDS, 1));
    HTask empty = fill_task(tm, words, WORDS, 2);
    EXPECT_OK(ce_iterate(empty, 0, 1, 1));
    EXPECT_OK(ce_wait(empty));
    EXPECT_RAMP(words, WORDS, 1, 0);
}
