/* What the host side and task bodies both see. Include <ceria/ceria.h> or <ceria/task.h> instead. */
#ifndef CERIA_DETAIL_SHARED_H
#define CERIA_DETAIL_SHARED_H

#ifndef CE_GPU_CODE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

typedef struct TaskManager TaskManager;
typedef struct ce_definition ce_definition;

/* The part of a buffer that belongs to index (x, y, z), in bytes. It starts at
 * offset + x * stride_x + y * stride_y + z * stride_z, which must lie inside the buffer, and is cut
 * short at the buffer's end. With a pitch, the buffer is a matrix, and the slice is also cut short at
 * the end of a row; with a plane pitch, at the end of a plane too. In a tile or a box it is cut short at
 * their edges. All zeros mean "not sliced". */
typedef struct ce_slice {
    int64_t offset;
    int64_t stride_x, stride_y, stride_z;
    int64_t bytes;     /* the length of the run, or of each row */
    int64_t rows;      /* 0 for one run of bytes */
    int64_t pitch;     /* from one row to the next; 0 for one run of bytes */
    int64_t halo;      /* inputs only: readable bytes before and after the run, or each row */
    int64_t halo_rows; /* inputs only: readable rows above and below */

    int64_t planes;      /* 0 for one plane of rows */
    int64_t plane_pitch; /* from one plane to the next; 0 for one plane */
    int64_t halo_planes; /* inputs only: readable planes in front and behind */

    int64_t width_, height_; /* the runtime's: the `bytes` and `rows` of an entry that is a tile or a box */
} ce_slice;

/* C++ warns of fields that an initialiser leaves out. */
#define CE_NOT_SLICED_                                                                                       \
    { 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 }

/* One index's slice after clipping. */
typedef struct ce_shape {
    int64_t bytes, rows, pitch;
    int64_t before, after; /* bytes of halo that exist */
    int64_t above, below;  /* rows of halo that exist */
    int64_t planes, plane_pitch;
    int64_t front, back; /* planes of halo that exist */
} ce_shape;

static inline int64_t ce_least_(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t ce_slice_start_(ce_slice slice, int64_t x, int64_t y, int64_t z) {
    return slice.offset + x * slice.stride_x + y * slice.stride_y + z * slice.stride_z;
}

/* From the first byte of a plane to its end. */
static inline int64_t ce_plane_span_(ce_slice slice) {
    return slice.width_ ? (slice.height_ - 1) * slice.pitch + slice.width_ : slice.plane_pitch;
}

static inline ce_shape ce_clip_(ce_slice slice, int64_t size, int64_t start) {
    ce_shape shape = {size, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0};
    if (slice.bytes == 0)
        return shape;
    if (slice.plane_pitch) {
        int64_t plane = start / slice.plane_pitch, planes_left = (size - 1) / slice.plane_pitch + 1 - plane;
        shape.plane_pitch = slice.plane_pitch;
        shape.planes = ce_least_(slice.planes, planes_left);
        shape.front = ce_least_(slice.halo_planes, plane);
        shape.back = ce_least_(slice.halo_planes, planes_left - shape.planes);
        start -= plane * slice.plane_pitch;
        size = ce_plane_span_(slice);
    }
    int64_t width = slice.width_ ? slice.width_ : slice.pitch;
    int64_t left = slice.pitch ? start % slice.pitch : start;
    int64_t right = slice.pitch ? ce_least_(width - left, size - start) : size - start;
    shape.bytes = ce_least_(slice.bytes, right);
    shape.before = ce_least_(slice.halo, left);
    shape.after = ce_least_(slice.halo, right - shape.bytes);
    if (slice.pitch) {
        int64_t rows_left = (size - start - shape.bytes) / slice.pitch + 1;
        shape.pitch = slice.pitch;
        shape.rows = ce_least_(slice.rows, rows_left);
        shape.above = ce_least_(slice.halo_rows, start / slice.pitch);
        shape.below = ce_least_(slice.halo_rows, rows_left - shape.rows);
        int64_t last_row = start + (shape.rows + shape.below - 1) * slice.pitch;
        shape.after = ce_least_(shape.after, size - last_row - shape.bytes);
    }
    return shape;
}

/* For ce_reduce. */
typedef enum ce_reduction { CE_NO_REDUCTION, CE_SUM, CE_MIN, CE_MAX } ce_reduction;
typedef enum ce_type { CE_INT32, CE_UINT32, CE_INT64, CE_UINT64, CE_FLOAT, CE_DOUBLE } ce_type;

/* Where a task runs: what ce_set_cpu takes and what `s->worker` holds. */
#define CE_ANY 0
#define CE_PPE 1
#define CE_SPE_ANY 2
#define CE_GPU_ANY 3
#define CE_SPE(n) ((n) < 0 ? -1 : 4 + 2 * (int)(n))
#define CE_GPU(n) ((n) < 0 ? -1 : 5 + 2 * (int)(n))
#define CE_RANK(n) ((n) < 0 ? -1 : (1 << 30) + (int)(n)) /* any worker there; never in `s->worker` */

#ifdef __cplusplus
#define CE_EXTERN_ extern "C"
#else
#define CE_EXTERN_ extern
#endif

/* A definition has two symbols. Code for shared libraries uses a protected one, or the loader would send all
 * of them to the first task of that name. A program uses the ordinary one, since the linker may have to copy
 * that. */
#if defined(__PIC__) && !defined(__PIE__)
#define CE_SYMBOL_(symbol) symbol##_protected_
#else
#define CE_SYMBOL_(symbol) symbol
#endif

/* Declares a task that another file defines. */
#define CE_EXTERN_TASK(name) CE_EXTERN_ const ce_definition CE_SYMBOL_(ce_task_##name)
/* A defined or declared task, for ce_create_task. */
#define CE_TASK(name) (&CE_SYMBOL_(ce_task_##name))

/* The same for a combiner, and ce_reduce_with. */
#define CE_EXTERN_COMBINER(name) CE_EXTERN_TASK(ce_combine_##name)
#define CE_COMBINER(name) CE_TASK(ce_combine_##name)

#endif
