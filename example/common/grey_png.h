/* All in the header, so that only the programs that include it need libpng. */
#ifndef EXAMPLE_COMMON_GREY_PNG_H
#define EXAMPLE_COMMON_GREY_PNG_H

#include "problem.h"

#include <png.h>

/* Writes rows of 8-bit pixels as a PNG. */
static inline bool encode_grey_png(FILE *file, const void *pixels, size_t width, size_t height,
                                   Problem *problem) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)height,
                       .format = PNG_FORMAT_GRAY};
    return png_image_write_to_stdio(&image, file, 0, pixels, 0, NULL) ||
           fail(problem, "cannot encode: %s", image.message);
}

#endif
