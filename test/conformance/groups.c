/* Grouped launches and local memory. */
#include "support.h"
#include "tasks/survey.h"

CE_EXTERN_TASK(survey_groups);
CE_EXTERN_TASK(reverse_slice);
CE_EXTERN_TASK(reverse_in_buffer);
CE_EXTERN_TASK(reverse_in_local_memory);

typedef struct Survey {
    size_t groups[3], items[3];
    ItemView *views;
    uint32_t *sums;
} Survey;

static size_t volume(const size_t sizes[3]) {
    return sizes[0] * sizes[1] * sizes[2];
}

static HTask survey_task(TaskManager *tm, Survey *survey) {
    size_t view_bytes = volume(survey->groups) * volume(survey->items) * sizeof *survey->views;
    survey->views = test_memory(view_bytes);
    survey->sums = new_words(volume(survey->groups));
    HTask t = task_writing(tm, CE_TASK(survey_groups), survey->views, view_bytes);
    ce_set_output(t, 1, survey->sums, volume(survey->groups) * WORD);
    size_t group_bytes = volume(survey->items) * sizeof *survey->views;
    ce_slice_output(t, 0, slice_per_index(group_bytes, survey->groups[0], survey->groups[1]));
    ce_slice_output(t, 1, slice_per_index(WORD, survey->groups[0], survey->groups[1]));
    ce_set_local(t, volume(survey->items) * WORD);
    return t;
}

static ItemView expected_view(const Survey *survey, size_t place) {
    ItemView view = {.visits = 1};
    for (int axis = 0; axis < 3; axis++) {
        int64_t groups = (int64_t)survey->groups[axis], items = (int64_t)survey->items[axis];
        int64_t index = (int64_t)place % (groups * items);
        view.axes[axis] = axis_view(index, groups * items, index / items, groups, index % items, items);
        place /= (size_t)(groups * items);
    }
    return view;
}

static void check_survey(TaskManager *tm, const Survey *survey) {
    size_t count = volume(survey->groups) * volume(survey->items);
    ItemView *views = test_memory(count * sizeof *views);
    uint32_t *sums = new_words(volume(survey->groups));
    for (size_t place = 0; place < count; place++) {
        ItemView view = expected_view(survey, place);
        const AxisView *x = &view.axes[0], *y = x + 1, *z = x + 2;
        int group = (z->group * y->groups + y->group) * x->groups + x->group;
        int item = (z->item * y->items + y->item) * x->items + x->item;
        views[(size_t)group * volume(survey->items) + (size_t)item] = view;
        sums[group] += (uint32_t)place;
    }
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(survey->views, views, count * sizeof *views);
    EXPECT_BYTES(survey->sums, sums, volume(survey->groups) * WORD);
}

static void check_groups(TaskManager *tm, Survey survey) {
    const size_t *groups = survey.groups, *items = survey.items;
    set_context("%zu x %zu x %zu items", items[0], items[1], items[2]);
    EXPECT_OK(ce_iterate_groups(survey_task(tm, &survey), groups[0], groups[1], groups[2], items[0], items[1],
                                items[2]));
    check_survey(tm, &survey);
}

/* Doubles one axis after another until the group is as large as the backend allows. */
static void sweep_group_sizes(TaskManager *tm, int dimensions) {
    Survey survey = {.groups = {3, dimensions > 1 ? 2 : 1, dimensions > 2 ? 2 : 1}, .items = {1, 1, 1}};
    EXPECT(ce_get_info(tm).max_group_items >= 64);
    for (int axis = 0; volume(survey.items) <= ce_get_info(tm).max_group_items;
         axis = (axis + 1) % dimensions) {
        check_groups(tm, survey);
        survey.items[axis] *= 2;
    }
}

TEST(groups_swept_in_one_dimension) {
    sweep_group_sizes(tm, 1);
}

TEST(groups_swept_in_two_dimensions) {
    sweep_group_sizes(tm, 2);
}

TEST(groups_swept_in_three_dimensions) {
    sweep_group_sizes(tm, 3);
}

TEST(group_sizes_need_not_be_powers_of_two) {
    check_groups(tm, (Survey){.groups = {2, 3, 4}, .items = {5, 3, 2}});
}

TEST(grid_may_be_empty) {
    check_groups(tm, (Survey){.groups = {2, 0, 1}, .items = {2, 1, 1}});
}

TEST(plain_index_is_a_group_of_one_with_its_own_local_memory) {
    Survey survey = {.groups = {67, 5, 3}, .items = {1, 1, 1}};
    EXPECT_OK(ce_iterate(survey_task(tm, &survey), 67, 5, 3));
    check_survey(tm, &survey);
}

TEST(spawn_runs_index_zero_once) {
    Survey survey = {.groups = {1, 1, 1}, .items = {1, 1, 1}};
    EXPECT_OK(ce_spawn(survey_task(tm, &survey)));
    check_survey(tm, &survey);
}

/* Three whole slices and a short one, reversed in place through the last words of the local memory. */
static void check_reversal(TaskManager *tm, size_t slice_words, size_t local_words) {
    enum { WHOLE_SLICES = 3, SHORT_WORDS = 5, ITEMS = 16 };
    size_t count = WHOLE_SLICES * slice_words + SHORT_WORDS;
    uint32_t *words = new_ramp(count, 0, 1);
    HTask t = affine_task_of(tm, CE_TASK(reverse_slice), words, words, count,
                             (uint32_t)(local_words - slice_words), 0);
    ce_slice_input(t, 0, ce_elements(slice_words * WORD));
    ce_slice_output(t, 0, ce_elements(slice_words * WORD));
    ce_set_local(t, local_words * WORD);
    EXPECT_OK(ce_iterate_groups(t, WHOLE_SLICES + 1, 1, 1, ITEMS, 1, 1));
    EXPECT_OK(ce_wait(t));
    for (size_t start = 0; start < count; start += slice_words) {
        size_t length = count - start < slice_words ? count - start : slice_words;
        EXPECT_RAMP(words + start, length, (uint32_t)(start + length - 1), UINT32_MAX);
    }
}

TEST(slices_belong_to_groups_and_phases_synchronise) {
    check_reversal(tm, 50, 50);
}

/* In a local store, the slice has to fit into the little that the limit leaves. */
TEST(local_memory_is_usable_up_to_the_stated_limit) {
    if (EXPECT(ce_get_info(tm).max_local_bytes >= 16384))
        check_reversal(tm, has_stores(tm) ? 512 : 4096, ce_get_info(tm).max_local_bytes / WORD);
}

TEST(a_value_read_before_a_barrier_outlasts_its_place) {
    enum { ITEMS = 64 };
    const ce_definition *definitions[] = {CE_TASK(reverse_in_buffer), CE_TASK(reverse_in_local_memory)};
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        set_context("%s", definitions[i]->name);
        uint32_t *words = new_ramp(ITEMS, 0, 1);
        HTask t = on_gpu(task_writing(tm, definitions[i], words, ITEMS * WORD));
        ce_set_input(t, 0, words, ITEMS * WORD);
        ce_set_local(t, ITEMS * WORD);
        EXPECT_OK(ce_iterate_groups(t, 1, 1, 1, ITEMS, 1, 1));
        EXPECT_OK(ce_wait(t));
        EXPECT_RAMP(words, ITEMS, ITEMS - 1, UINT32_MAX);
    }
}
