/* The map of footprints, and the packing of tiles, each against an array. */
#include "containers/footprint_map.h"
#include "device/packing.h"
#include "tuning.h"
#include "unit.h"

#include <string.h>

enum { SPACE = 3000, VALUES = 4 };

/* Its pitches are mostly of one matrix, and sometimes multiples of those, or neither. */
static struct footprint any_footprint(void) {
    static const size_t pitches[] = {24, 24, 24, 24, 48, 8, 36, 25};
    for (;;) {
        size_t pitch = pitches[below(COUNT_OF(pitches))], bytes = 1 + (size_t)below((int64_t)pitch);
        size_t rows = below(4) ? 1 + (size_t)below(30) : 1, planes = below(3) ? 1 : 1 + (size_t)below(5);
        size_t plane_pitch = below(3) ? 480 : rows * pitch + (size_t)below(40);
        if (plane_pitch < rows * pitch)
            continue;
        struct footprint footprint = below(6) ? footprint_of_box(100 + (uintptr_t)below(SPACE), bytes, rows,
                                                                 pitch, planes, plane_pitch)
                                              : footprint_of_range(any_range(SPACE, 600));
        if (footprint_hull(&footprint).end <= SPACE)
            return footprint;
    }
}

static void paint(uint8_t *bytes, const struct footprint *footprint, uint8_t value) {
    FOR_EACH_RUN (run, footprint)
        memset(bytes + run.start, value, range_bytes(run));
}

/* Adds 1 more than the part's value, or its key, to each of its bytes. */
struct tour {
    struct gathering gathering;
    struct footprint_map *map;
    bool raises; /* each value that it visits */
    int parts;
    uint8_t seen[SPACE];
};

static uint8_t value_of(const void *value) {
    return value ? (uint8_t) * (const uint64_t *)value : 0;
}

static bool take_part(struct gathering *gathering, const struct footprint *part, intptr_t key) {
    struct tour *tour = (struct tour *)gathering;
    FOR_EACH_RUN (run, part)
        for (uintptr_t at = run.start; at < run.end; at++)
            tour->seen[at] += (uint8_t)key;
    tour->parts++;
    return !tour->raises || footprint_map_set(tour->map, part, &(uint64_t){(uint64_t)key % VALUES});
}

static intptr_t key_of_value(struct gathering *gathering, const void *value) {
    return value_of(value) + 1;
}

static bool visit_part(void *tour, const struct footprint *part, const void *value) {
    return take_part(tour, part, value_of(value) + 1);
}

TEST(footprint_map_gives_each_byte_its_latest_value) {
    for (int round = 0; round < 60; round++) {
        struct footprint_map map = footprint_map_of(sizeof(uint64_t));
        uint8_t model[SPACE] = {0};
        for (int step = 0; step < 40; step++) {
            struct footprint set = any_footprint(),
                             asked =
                                 below(4) ? any_footprint() : footprint_of_range((struct range){0, SPACE});
            uint64_t value = (uint64_t)below(VALUES);
            EXPECT(footprint_map_set(&map, &set, &value));
            paint(model, &set, (uint8_t)value);

            struct tour tour = {{key_of_value, take_part, 480}, &map, .raises = below(3) == 0};
            EXPECT(below(2) ? footprint_map_visit(&map, &asked, visit_part, &tour)
                            : footprint_map_gather(&map, &asked, &tour.gathering));
            uint8_t expected[SPACE] = {0};
            FOR_EACH_RUN (run, &asked)
                for (uintptr_t at = run.start; at < run.end; at++)
                    model[at] = (uint8_t)(((expected[at] = model[at] + 1) - !tour.raises) % VALUES);
            if (!EXPECT_BYTES(tour.seen, expected, SPACE))
                round = step = 1000;
        }
        for (uintptr_t at = 0; at < SPACE; at++) /* nothing is left of bytes that are zeros again */
            if (model[at])
                EXPECT(footprint_map_set(&map, &(struct footprint){at, 1, 1, 0, 1, 0}, NULL));
        EXPECT(footprint_map_is_empty(&map));
        footprint_map_close(&map);
    }
}

static bool count_part(void *count, const struct footprint *part, const void *value) {
    return ++*(int *)count;
}

/* The matrix starts in mid-row of the map's own grid, and its tiles come in no order. */
TEST(footprint_map_takes_little_for_a_tile_of_any_height) {
    enum {
        TILES = 16,
        ROWS_A_TILE = 1 << 20,
        ROW_BYTES = 2048,
        PITCH = TILES * ROW_BYTES,
        FIRST = 5 * PITCH + 7000
    };
    struct footprint_map map = footprint_map_of(sizeof(uint64_t));
    for (uint64_t step = 0; step < 2 * TILES * TILES; step++) {
        uint64_t i = step * 77 % (TILES * TILES);
        struct footprint tile =
            footprint_of_box(FIRST + i / TILES * ROWS_A_TILE * PITCH + i % TILES * ROW_BYTES, ROW_BYTES,
                             ROWS_A_TILE, PITCH, 1, 0);
        int parts = 0;
        footprint_map_visit(&map, &tile, count_part, &parts);
        EXPECT(parts <= 8);
        EXPECT(footprint_map_set(&map, &tile, step < TILES * TILES ? &(uint64_t){i + 1} : NULL));
        EXPECT(map.stretches.count <= 2 * TILES * TILES);
    }
    EXPECT(footprint_map_is_empty(&map));
    footprint_map_close(&map);
}

static intptr_t key_if_zero(struct gathering *gathering, const void *value) {
    return !value;
}

TEST(footprint_map_gathers_the_halo_of_a_box_as_its_six_faces) {
    struct footprint_map map = footprint_map_of(sizeof(uint64_t));
    for (uintptr_t first = 0; first < 24; first++) {
        struct footprint outer = footprint_of_box(first, 10, 8, 24, 6, 480),
                         inner = footprint_of_box(first + 505, 8, 6, 24, 4, 480);
        EXPECT(footprint_map_set(&map, &inner, &(uint64_t){1}));
        struct tour tour = {{key_if_zero, take_part, 0}, .map = &map};
        EXPECT(footprint_map_gather(&map, &outer, &tour.gathering));
        EXPECT_EQUAL(tour.parts, 6);
        footprint_map_clear(&map);
    }
    footprint_map_close(&map);
}

/* Notes where each byte of a part lies in the storage, and expects that to be where it lay before. */
static bool expect_one_place(const struct packing *packing, const struct footprint *part,
                             uintptr_t *host_at) {
    size_t offset = 0;
    struct pitches pitches;
    bool holds =
        EXPECT(packing_locate(packing, part, &offset, &pitches)) && EXPECT(packing_suits(packing, part)) &&
        EXPECT_EQUAL((part->start - offset) % DEVICE_ALIGNMENT * footprint_is_run(&packing->host), 0);
    for (size_t i = 0; holds && i < footprint_bytes(part); i++) {
        size_t byte = i % part->bytes, row = i / part->bytes % part->rows,
               plane = i / part->bytes / part->rows;
        size_t there = offset + byte + row * pitches.row + plane * pitches.plane;
        uintptr_t here = part->start + byte + row * part->pitch + plane * part->plane_pitch;
        holds = there < packing->bytes && (host_at[there] == 0 || host_at[there] == here + 1);
        if (holds)
            host_at[there] = here + 1;
    }
    return EXPECT(holds);
}

TEST(packing_of_a_bound_gives_each_byte_of_both_footprints_one_place) {
    for (int round = 0, packed = 0; round < 2000 || !EXPECT(packed > 50); round++) {
        struct footprint a = any_footprint(), b = any_footprint(), bound = packing_bound(&a, &b);
        struct packing packing =
            packing_of(below(2) ? bound : packing_add_room(&bound, &a, below(2) ? 1 : -1),
                       packing_grain(&a, packing_grain(&b, 1)));
        static uintptr_t host_at[4 * SPACE];
        memset(host_at, 0, sizeof host_at);
        packed += !footprint_is_run(&packing.host);
        if (round == 2000 || !expect_one_place(&packing, &a, host_at) ||
            !expect_one_place(&packing, &b, host_at))
            break;
    }
}

TEST(chunks_of_a_rectangle_copy_all_of_it_and_no_more) {
    uint8_t source[SPACE];
    for (size_t i = 0; i < SPACE; i++)
        source[i] = (uint8_t)(1 + i % 251);
    for (int round = 0; round < 300; round++) {
        struct footprint footprint = any_footprint();
        struct rectangle rectangle = rectangle_of(&footprint);
        rectangle.to = rectangle_dense_pitches(&rectangle);
        uint8_t copied[SPACE] = {0}, expected[SPACE] = {0}, *next = expected;
        FOR_EACH_RUN (run, &footprint)
            next = (uint8_t *)memcpy(next, source + run.start, range_bytes(run)) + range_bytes(run);
        size_t most = 1 + (size_t)below(300), total = 0;
        struct chunk chunk;
        for (size_t i = 0; rectangle_chunk(&rectangle, most, i, &chunk); i++) {
            EXPECT(rectangle_bytes(&chunk.rectangle) <= most);
            total += rectangle_bytes(&chunk.rectangle);
            rectangle_copy(copied + chunk.to, source + footprint.start + chunk.from, &chunk.rectangle);
        }
        EXPECT_EQUAL(total, footprint_bytes(&footprint));
        EXPECT_BYTES(copied, expected, SPACE);
    }
}
