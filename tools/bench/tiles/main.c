/* bench_tiles: what it costs to describe and spawn a task with tiles of a matrix, beside the same task on a
 * matrix whose tiles are packed into runs. docs/speed.md has the method. */
#include "common/checks.h"
#include "common/options.h"
#include "common/support.h"
#include "common/table.h"

#include <ceria/task.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Fewer than a window holds, so that the spawner never stops to help. */
enum { MOST_TASKS = 8192 };

/* Only a tile's first element is ever touched, so a large matrix needs little memory. */
static int count_visit(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    *(double *)ce_get_output(s, wbuf, 0) += 1;
    return 0;
}
CE_DEFINE_CPU_TASK(count_visit);

typedef struct Matrix {
    TaskManager *tm;
    bool is_packed;
    size_t side, tile, tiles; /* the last is for each side */
    double *elements;
    double *outputs[MOST_TASKS]; /* of the latest run's tasks */
    size_t count;
} Matrix;

typedef struct Tile {
    size_t x, y;
} Tile;

static double *first_of(const Matrix *m, Tile at) {
    return m->elements + (at.y * m->side + at.x * (m->is_packed ? m->tile : 1)) * m->tile;
}

static void add_input(const Matrix *m, HTask t, size_t i, Tile at) {
    if (m->is_packed)
        ce_set_input(t, i, first_of(m, at), m->tile * m->tile * sizeof(double));
    else
        ce_set_input_tile(t, i, first_of(m, at), m->tile * sizeof(double), m->tile, m->side * sizeof(double));
}

static void spawn_writing(Matrix *m, HTask t, Tile at) {
    double *first = m->outputs[m->count++] = first_of(m, at);
    if (m->is_packed)
        ce_set_output(t, 0, first, m->tile * m->tile * sizeof(double));
    else
        ce_set_output_tile(t, 0, first, m->tile * sizeof(double), m->tile, m->side * sizeof(double));
    ce_spawn(t);
}

static void spawn_update(Matrix *m, Tile a, Tile b, Tile c) {
    HTask t = ce_create_task(m->tm, CE_TASK(count_visit));
    add_input(m, t, 0, a);
    add_input(m, t, 1, b);
    spawn_writing(m, t, c);
}

/* The updates of an LU factorisation of the matrix's last 29 by 29 tiles, or of all if it has fewer. */
static void spawn_updates(void *state) {
    enum { MOST_TILES = 29 };
    Matrix *m = state;
    for (size_t k = m->tiles > MOST_TILES ? m->tiles - MOST_TILES : 0; k < m->tiles; k++)
        for (size_t y = k + 1; y < m->tiles; y++)
            for (size_t x = k + 1; x < m->tiles; x++)
                spawn_update(m, (Tile){k, y}, (Tile){x, k}, (Tile){x, y});
}

static Tile tile_number(const Matrix *m, size_t i) {
    return (Tile){i % m->tiles, i / m->tiles};
}

/* No two tasks have a tile in common. */
static void spawn_first_touches(void *state) {
    Matrix *m = state;
    for (size_t i = 0; i + 2 < m->tiles * m->tiles && m->count < MOST_TASKS; i += 3)
        spawn_update(m, tile_number(m, i), tile_number(m, i + 1), tile_number(m, i + 2));
}

/* Jacobi's sweeps between two grids of up to 16 by 16 tiles. Each task reads a tile with a margin of one. */
static void spawn_sweeps(void *state) {
    Matrix *m = state;
    size_t tiles = m->tiles / 2 - 2 < 16 ? m->tiles / 2 - 2 : 16, pitch = m->side * sizeof(double);
    for (size_t sweep = 0; m->count + tiles * tiles <= MOST_TASKS; sweep++) {
        size_t from = sweep % 2 * m->tiles / 2, to = m->tiles / 2 - from;
        for (size_t y = 1; y <= tiles; y++) {
            for (size_t x = 1; x <= tiles; x++) {
                HTask t = ce_create_task(m->tm, CE_TASK(count_visit));
                ce_set_input_tile(t, 0, first_of(m, (Tile){x, from + y}) - m->side - 1,
                                  (m->tile + 2) * sizeof(double), m->tile + 2, pitch);
                spawn_writing(m, t, (Tile){x, to + y});
            }
        }
    }
}

/* Waits for the latest run, and checks that each of its tasks has run once. */
static void finish(void *state) {
    Matrix *m = state;
    must_succeed(m->tm, ce_wait_all(m->tm));
    for (size_t i = 0; i < m->count; i++)
        *m->outputs[i] -= 1;
    for (; m->count > 0; m->count--)
        require(*m->outputs[m->count - 1] == 0, "a tile was not visited once by each of its tasks");
}

static void time_row(TaskManager *tm, void (*spawn)(void *state), size_t side, size_t tile, int rounds) {
    size_t bytes = side * side * sizeof(double), count = spawn == spawn_sweeps ? 1 : 2;
    double *elements =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(elements != MAP_FAILED, "there is no room for the matrix");
    madvise(elements, bytes, MADV_NOHUGEPAGE);
    static Matrix matrices[2];
    Entrant entrants[2] = {0};
    for (size_t i = 0; i < count; i++) {
        matrices[i] = (Matrix){tm, i == 1, side, tile, side / tile, .elements = elements};
        entrants[i] =
            (Entrant){.run = spawn, .state = &matrices[i], .prepare = finish, .end_turn = finish, .runs = 4};
    }
    spawn(matrices);
    double tasks = (double)matrices->count;
    finish(matrices);
    race_entrants(entrants, count, rounds);
    print_row((TableRow){entrants, 2, NAN, .scale = 1e3 / tasks}, "tiles of %zu in %zu", tile, side);
    munmap(elements, bytes);
}

int main(int argc, char **argv) {
    static const size_t sizes[][2] = {{2048, 32}, {16384, 32}, {16384, 256}, {65536, 2048}};
    static const struct {
        const char *title;
        void (*spawn)(void *state);
    } tables[] = {{"Three tiles, as in LU, us", spawn_updates},
                  {"Three new tiles, us", spawn_first_touches},
                  {"A tile and a halo, us", spawn_sweeps}};
    int rounds = 5, largest = 65536;
    const example_option options[] = {
        {"rounds", "N", "turns that each takes (default: 5)", .least = 1, .most = MOST_ROUNDS,
         .integer = &rounds},
        {"largest", "N", "the side of the largest matrix (default: 65536)", .least = 2048, .most = 65536,
         .integer = &largest},
        {0},
    };
    const example_command command = {.summary = "Times the spawn of a task with tiles.", .options = options};
    parse_command_line(argc, argv, &command, NULL);

    TaskManager *tm = open_backend(NULL, 0);
    for (size_t table = 0; table < sizeof tables / sizeof *tables; table++) {
        print_heading(tables[table].title, (const char *[]){"in place", "packed", NULL});
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes && sizes[i][0] <= (size_t)largest; i++)
            time_row(tm, tables[table].spawn, sizes[i][0], sizes[i][1], rounds);
    }
    must_succeed(NULL, ce_close(tm));
    return EXIT_SUCCESS;
}
