/* An item whose hull is up to 2^n bytes long belongs to the band in which it starts: an aligned range of that
 * size. There it stands on a shelf, with the items of its period and about its width, in the order of their
 * columns. So a search looks at a few bands of each size, and at a few columns of each shelf. */
#include "containers/footprint_index.h"

#include "os/error.h"

#include <stdlib.h>
#include <string.h>

enum { BAND_SIZES = 64, FIRST_SHELF_CAPACITY = 4 };

/* Enough of an item to pass it over without a cache miss. */
struct peg {
    size_t column;
    uintptr_t start;
    struct footprint *item;
};

struct shelf {
    struct shelf *next;
    size_t period;
    size_t widest, longest; /* of the rows and the hulls that it has held */
    struct range hull;
    size_t count, capacity;
    struct peg pegs[];
};

struct band {
    struct range range;
    struct shelf *shelves;
};

/* The least n for which 2^n is at least `bytes`. */
static int size_class(size_t bytes) {
    return bytes > 1 ? 64 - __builtin_clzll(bytes - 1) : 0;
}

/* Where an item belongs. */
struct address {
    int band_class;
    struct range band;
    size_t period, column;
};

static inline struct address address_of(const struct footprint *footprint) {
    int band_class = size_class(range_bytes(footprint_hull(footprint)));
    uintptr_t start = footprint->start >> band_class << band_class,
              end = start + ((uintptr_t)1 << band_class);
    size_t period = footprint_period(footprint);
    return (struct address){
        band_class, {start, end > start ? end : UINTPTR_MAX}, period, period ? footprint->start % period : 0};
}

/* The link to that shelf, or the one at the end of the list. */
static struct shelf **find_shelf(struct band *band, size_t period, size_t width) {
    struct shelf **link = &band->shelves;
    while (*link && ((*link)->period != period || size_class((*link)->widest) != size_class(width)))
        link = &(*link)->next;
    return link;
}

/* How many pegs come before that column. */
static size_t rank(const struct shelf *shelf, size_t column) {
    if (shelf->count == 0 || shelf->pegs[shelf->count - 1].column < column)
        return shelf->count;
    size_t below = 0;
    for (size_t count = shelf->count; count > 1; count -= count / 2)
        below += shelf->pegs[below + count / 2 - 1].column < column ? count / 2 : 0;
    return below;
}

void *footprint_index_find(struct footprint_index *index, const struct footprint *footprint) {
    if (!footprint_index_may_meet(index, footprint_hull(footprint)))
        return NULL;
    struct address address = address_of(footprint);
    struct range_map *bands = &index->bands[address.band_class];
    struct band *band = range_map_recall(bands, address.band);
    band = band ? band : range_map_first(bands, address.band);
    const struct shelf *shelf = band ? *find_shelf(band, address.period, footprint->bytes) : NULL;
    if (!shelf)
        return NULL;
    for (size_t i = rank(shelf, address.column); i < shelf->count && shelf->pegs[i].column == address.column;
         i++)
        if (shelf->pegs[i].start == footprint->start && footprints_are_equal(shelf->pegs[i].item, footprint))
            return shelf->pegs[i].item;
    return NULL;
}

/* ---- Adding ---- */

static bool open_bands(struct footprint_index *index) {
    index->bands = calloc(BAND_SIZES, sizeof *index->bands);
    for (int i = 0; index->bands && i < BAND_SIZES; i++)
        index->bands[i].item_bytes = sizeof(struct band);
    return index->bands;
}

static bool make_room(struct shelf **link, size_t period) {
    size_t capacity = *link ? 2 * (*link)->capacity : FIRST_SHELF_CAPACITY;
    struct shelf *shelf = realloc(*link, sizeof *shelf + capacity * sizeof *shelf->pegs);
    if (!shelf)
        return false;
    if (!*link)
        *shelf = (struct shelf){.period = period, .hull = NO_BYTES};
    shelf->capacity = capacity;
    *link = shelf;
    return true;
}

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

bool footprint_index_add(struct footprint_index *index, void *item) {
    struct footprint *footprint = item;
    ASSERT(footprint->bytes > 0);
    struct address address = address_of(footprint);
    struct band *band = index->bands || open_bands(index)
                            ? range_map_cut(&index->bands[address.band_class], address.band)
                            : NULL;
    if (!band)
        return false;
    index->band_sizes |= UINT64_C(1) << address.band_class;
    struct shelf **link = find_shelf(band, address.period, footprint->bytes);
    if ((!*link || (*link)->count == (*link)->capacity) && !make_room(link, address.period))
        return false;

    struct shelf *shelf = *link;
    size_t at = rank(shelf, address.column + 1);
    if (at < shelf->count)
        memmove(shelf->pegs + at + 1, shelf->pegs + at, (shelf->count - at) * sizeof *shelf->pegs);
    shelf->count++;
    shelf->pegs[at] = (struct peg){address.column, footprint->start, footprint};
    struct range hull = footprint_hull(footprint);
    shelf->widest = larger(shelf->widest, footprint->bytes);
    shelf->longest = larger(shelf->longest, range_bytes(hull));
    shelf->hull = range_hull(shelf->hull, hull);
    index->hull = index->count++ ? range_hull(index->hull, hull) : hull;
    return true;
}

/* ---- Searching ---- */

struct search {
    struct footprint_index *index;
    const struct footprint *footprint; /* NULL for all */
    struct range hull;
    item_keeper *keep;
    void *context;
};

static void filter_columns(const struct search *search, struct shelf *shelf, size_t from, size_t until) {
    size_t i = rank(shelf, from), kept = i;
    for (; i < shelf->count && shelf->pegs[i].column < until; i++) {
        struct peg peg = shelf->pegs[i];
        bool meets = !search->footprint ||
                     (peg.start < search->hull.end &&
                      (peg.start >= search->hull.start || search->hull.start - peg.start < shelf->longest) &&
                      footprints_overlap(peg.item, search->footprint));
        if (!meets || search->keep(peg.item, search->context))
            shelf->pegs[kept++] = peg;
    }
    if (kept == i)
        return;
    memmove(shelf->pegs + kept, shelf->pegs + i, (shelf->count - i) * sizeof *shelf->pegs);
    shelf->count -= i - kept;
    search->index->count -= i - kept;
}

/* Rows may run past the last column into the first. */
static void filter_shelf(const struct search *search, struct shelf *shelf) {
    const struct footprint *footprint = search->footprint;
    size_t period = shelf->period, own_period = footprint ? footprint_period(footprint) : 0;
    size_t columns = footprint ? shelf->widest - 1 + footprint->bytes : period;
    if (columns >= period || (own_period != period && own_period % period != 0)) {
        filter_columns(search, shelf, 0, SIZE_MAX);
        return;
    }
    size_t from = footprint->start % period - (shelf->widest - 1);
    from += from >= period ? period : 0;
    filter_columns(search, shelf, from, from + columns);
    if (from + columns > period)
        filter_columns(search, shelf, 0, from + columns - period);
}

static void filter_band(const struct search *search, struct band *band) {
    for (struct shelf **link = &band->shelves, *shelf; (shelf = *link);) {
        if (ranges_overlap(shelf->hull, search->hull))
            filter_shelf(search, shelf);
        if (shelf->count > 0) {
            link = &shelf->next;
        } else {
            *link = shelf->next;
            free(shelf);
        }
    }
}

/* The first address from `from` on at which an item of up to `size` bytes could start, and meet the search.
 */
static uintptr_t next_start(const struct search *search, uintptr_t from, uintptr_t size) {
    bool skips_gaps = search->footprint && size < search->footprint->pitch;
    uintptr_t row = skips_gaps ? footprint_next_run(search->footprint, from).start : search->hull.start;
    return row > size && row - size > from ? row - size : from;
}

void footprint_index_filter(struct footprint_index *index, const struct footprint *footprint,
                            item_keeper *keep, void *context) {
    struct search search = {index, footprint, footprint ? footprint_hull(footprint) : ALL_BYTES, keep,
                            context};
    if (!footprint_index_may_meet(index, search.hull))
        return;
    for (uint64_t sizes = index->band_sizes; sizes; sizes &= sizes - 1) {
        struct range_map *bands = &index->bands[__builtin_ctzll(sizes)];
        uintptr_t size = sizes & -sizes;
        struct range rest = {next_start(&search, 0, size), search.hull.end};
        for (struct band *band; (band = range_map_first(bands, rest));) {
            rest.start = next_start(&search, band->range.end, size);
            filter_band(&search, band);
            if (!band->shelves)
                range_map_erase(bands, band);
        }
        if (bands->count == 0)
            index->band_sizes -= size;
    }
}

static bool is_another(void *item, void *removed) {
    return item != removed;
}

void footprint_index_remove(struct footprint_index *index, const void *item) {
    struct footprint first_byte = {((const struct footprint *)item)->start, 1, 1, 0, 1, 0};
    footprint_index_filter(index, &first_byte, is_another, (void *)(uintptr_t)item);
}

void footprint_index_close(struct footprint_index *index) {
    ASSERT(index->count == 0);
    for (int i = 0; index->bands && i < BAND_SIZES; i++)
        range_map_close(&index->bands[i]);
    free(index->bands);
}
