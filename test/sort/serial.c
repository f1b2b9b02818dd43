/* serial COUNT DISTRIBUTION SEED: the line that `sort` must print, by way of qsort. It also shows that the
 * example's checks can fail. */
#include "sort/keys.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int compare_keys(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void spoil_and_survey(uint32_t *keys, size_t count, Survey right) {
    uint32_t first = keys[0], last = keys[count - 1];
    keys[0] = last;
    if (survey_keys(keys, count).content == right.content)
        errx(EXIT_FAILURE, "a lost key goes unnoticed");
    keys[count - 1] = first;
    Survey swapped = survey_keys(keys, count);
    if (swapped.descents == 0 || swapped.checksum == right.checksum || swapped.content != right.content)
        errx(EXIT_FAILURE, "two swapped keys do not show as a wrong order alone");
}

static void check_distribution(const uint32_t *keys, size_t count, Distribution distribution,
                               size_t descents) {
    size_t values = 1, small = 0;
    for (size_t i = 1; i < count; i++) {
        values += keys[i] != keys[i - 1];
        small += keys[i] < 1U << 24;
    }
    if ((descents == 0) != (distribution == SORTED) ||
        (descents == count - 1) != (distribution == REVERSED) ||
        (values <= 16) != (distribution == FEW_VALUED) || (small > count / 2) != (distribution == SKEWED))
        errx(EXIT_FAILURE, "the keys are not %s", distribution_names[distribution]);
}

int main(int argc, char **argv) {
    size_t count = strtoul(argv[1], NULL, 10);
    Distribution distribution = distribution_named(argv[2]);
    uint32_t *keys = calloc(count + 1, sizeof *keys);
    if (!keys)
        err(EXIT_FAILURE, "calloc");
    generate_keys(keys, count, distribution, strtoul(argv[3], NULL, 10));
    size_t descents = survey_keys(keys, count).descents;
    qsort(keys, count, sizeof *keys, compare_keys);
    Survey right = survey_keys(keys, count);
    printf("%zu %s keys: order right, content right, checksum %016" PRIx64 "\n", count, argv[2],
           right.checksum);
    if (count >= 1000) {
        check_distribution(keys, count, distribution, descents);
        spoil_and_survey(keys, count, right);
    }
    free(keys);
    return EXIT_SUCCESS;
}
