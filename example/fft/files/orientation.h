/* EXIF's orientation: how a picture's stored rows must be turned for it to stand upright. */
#ifndef FFT_FILES_ORIENTATION_H
#define FFT_FILES_ORIENTATION_H

#include "picture.h"

/* What precedes EXIF's data in a JPEG. Its terminator is part of it. */
#define EXIF_SIGNATURE "Exif\0"

/* The flips come first. All false is upright. */
typedef struct Orientation {
    bool flips_x, flips_y, transposes;
} Orientation;

/* `exif` is the data without the signature. If it is damaged or has no valid orientation, the picture is
 * upright, as in any viewer. Fails only for lack of memory. */
bool read_orientation(const uint8_t *exif, size_t bytes, Orientation *orientation, Problem *problem);

bool turn_upright(Picture *picture, Orientation orientation, Problem *problem);

#endif
