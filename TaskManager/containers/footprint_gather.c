/* footprint_map_gather: joins the parts that a visit finds, among the latest few. */
#include "containers/footprint_map.h"

#include <string.h>

/* Enough for the faces around a box. */
enum { MAX_OPEN_PARTS = 12 };

struct joiner {
    struct gathering *gathering;
    size_t pitch, plane_pitch; /* at which parts may repeat; unrelated bytes must stay apart */
    bool has_pitch;            /* one of those, or a part has had one */
    int count;
    struct {
        struct footprint footprint;
        intptr_t key;
    } open[MAX_OPEN_PARTS];
};

/* Whether `b` goes on where `a` ends: to the right, below or behind. If so, *a becomes the two. */
static bool extend(const struct joiner *joiner, struct footprint *a, const struct footprint *b) {
    size_t pitch = a->pitch ? a->pitch : b->pitch ? b->pitch : joiner->pitch;
    bool have_same_rows = a->rows == b->rows && a->pitch == b->pitch;
    bool have_same_planes = a->planes == b->planes && a->plane_pitch == b->plane_pitch;
    struct footprint both = *a;
    if (have_same_rows && have_same_planes && b->start == a->start + a->bytes &&
        (footprint_is_run(a) || a->bytes + b->bytes <= pitch)) {
        both.bytes += b->bytes;
    } else if (a->bytes == b->bytes && have_same_planes && a->bytes <= pitch &&
               (!b->pitch || b->pitch == pitch) && b->start == a->start + a->rows * pitch) {
        both.rows += b->rows;
        both.pitch = pitch;
    } else if (a->bytes == b->bytes && have_same_rows && joiner->plane_pitch &&
               (!a->plane_pitch || a->plane_pitch == joiner->plane_pitch) &&
               (!b->plane_pitch || b->plane_pitch == joiner->plane_pitch) &&
               b->start == a->start + a->planes * joiner->plane_pitch) {
        both.planes += b->planes;
        both.plane_pitch = joiner->plane_pitch;
    } else {
        return false;
    }
    if (both.planes > 1 && (both.rows - 1) * both.pitch + both.bytes > both.plane_pitch)
        return false;
    *a = footprint_of_box(both.start, both.bytes, both.rows, both.pitch, both.planes, both.plane_pitch);
    return true;
}

static void close_part(struct joiner *joiner, int i) {
    memmove(joiner->open + i, joiner->open + i + 1, (size_t)(--joiner->count - i) * sizeof *joiner->open);
}

static bool hand_over_oldest(struct joiner *joiner) {
    bool goes_on = joiner->gathering->take(joiner->gathering, &joiner->open->footprint, joiner->open->key);
    close_part(joiner, 0);
    return goes_on;
}

static bool join_part(void *context, const struct footprint *found, const void *value) {
    struct joiner *joiner = context;
    struct footprint part = *found;
    intptr_t key = joiner->gathering->key_of(joiner->gathering, value);
    if (key == 0)
        return true;
    joiner->has_pitch |= !footprint_is_run(&part);
    struct footprint *last = &joiner->open[joiner->count - (joiner->count > 0)].footprint;
    if (joiner->count > 0 && !joiner->has_pitch && joiner->open[joiner->count - 1].key == key &&
        part.start == last->start + last->bytes) /* a shortcut for an array that was written word by word */
        return last->bytes += part.bytes, true;
    for (int i = joiner->count; i-- > 0;) {
        struct footprint other = joiner->open[i].footprint;
        if (joiner->open[i].key != key)
            continue;
        if (extend(joiner, &other, &part))
            part = other;
        else if (!extend(joiner, &part, &other))
            continue;
        close_part(joiner, i);
        i = joiner->count; /* the larger part may join one that the smaller did not */
    }
    if (joiner->count == MAX_OPEN_PARTS && !hand_over_oldest(joiner))
        return false;
    joiner->open[joiner->count].footprint = part;
    joiner->open[joiner->count++].key = key;
    return true;
}

struct survey {
    struct gathering *gathering;
    bool has_key;
    intptr_t key;
};

static bool has_same_key(void *context, const struct footprint *part, const void *value) {
    struct survey *survey = context;
    intptr_t key = survey->gathering->key_of(survey->gathering, value);
    bool is_same = !survey->has_key || key == survey->key;
    *survey = (struct survey){survey->gathering, true, key};
    return is_same;
}

bool footprint_map_gather(struct footprint_map *map, const struct footprint *footprint,
                          struct gathering *gathering) {
    struct survey survey = {.gathering = gathering};
    if (footprint_map_visit(map, footprint, has_same_key, &survey))
        return survey.key == 0 || gathering->take(gathering, footprint, survey.key);
    struct joiner joiner;
    joiner.gathering = gathering;
    joiner.pitch = footprint->pitch;
    joiner.plane_pitch = footprint->planes > 1 ? footprint->plane_pitch : gathering->plane_pitch;
    joiner.has_pitch = joiner.pitch || joiner.plane_pitch;
    joiner.count = 0;
    bool goes_on = footprint_map_visit(map, footprint, join_part, &joiner);
    while (goes_on && joiner.count > 0)
        goes_on = hand_over_oldest(&joiner);
    return goes_on;
}
