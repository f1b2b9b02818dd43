/* Pictures in files: PNM, PNG and JPEG in, PGM and PNG out. One thread at a time, as libnetpbm requires. */
#ifndef FFT_FILES_PICTURE_H
#define FFT_FILES_PICTURE_H

#include "common/problem.h"
#include "filter.h"

typedef struct Picture {
    PixelFormat format;
    void *pixels;    /* from ce_allocate */
    size_t capacity; /* in bytes */
} Picture;

/* A picture starts as zeros, and keeps its memory for the next format that fits, since pinning is slow.
 * The pixels are unspecified afterwards. */
bool reshape_picture(TaskManager *tm, Picture *picture, PixelFormat format, Problem *problem);

/* Reshapes `picture`. Tells the format by the contents, not the name. The picture comes upright, and laid
 * over white. Opaque grey of up to 8 bits stays in bytes; the rest is floats. */
bool read_picture(TaskManager *tm, const char *path, Picture *picture, Problem *problem);

/* Whether write_picture knows the extension of `path`. */
bool is_output_name(const char *path);

/* Writes 8-bit grey. After a failure, a file that was at `path` is as it was. */
bool write_picture(const char *path, const Picture *picture, Problem *problem);

#endif
