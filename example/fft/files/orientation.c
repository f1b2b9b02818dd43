#include "orientation.h"

#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

enum { TILE = 64 }; /* a transposition goes tile by tile, to stay in the cache */

/* By the value of the tag. */
static const Orientation orientations[] = {
    [2] = {.flips_x = true},
    [3] = {.flips_x = true, .flips_y = true},
    [4] = {.flips_y = true},
    [5] = {.transposes = true},
    [6] = {.flips_y = true, .transposes = true},
    [7] = {.flips_x = true, .flips_y = true, .transposes = true},
    [8] = {.flips_x = true, .transposes = true},
};

/* The first directory describes the picture; the second, its thumbnail. */
static uint32_t orientation_tag(ExifData *data) {
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (!entry || !entry->data || entry->size < exif_format_get_size(entry->format))
        return 0;
    ExifByteOrder order = exif_data_get_byte_order(data);
    if (entry->format == EXIF_FORMAT_SHORT)
        return exif_get_short(entry->data, order);
    return entry->format == EXIF_FORMAT_LONG ? exif_get_long(entry->data, order) : 0;
}

bool read_orientation(const uint8_t *exif, size_t bytes, Orientation *orientation, Problem *problem) {
    uint8_t *segment = malloc(sizeof EXIF_SIGNATURE + bytes); /* libexif wants the signature */
    if (!segment)
        return fail(problem, "out of memory");
    memcpy(segment, EXIF_SIGNATURE, sizeof EXIF_SIGNATURE);
    memcpy(segment + sizeof EXIF_SIGNATURE, exif, bytes);
    ExifData *data = exif_data_new_from_data(segment, (unsigned)(sizeof EXIF_SIGNATURE + bytes));
    free(segment);
    if (!data)
        return fail(problem, "out of memory");
    uint32_t tag = orientation_tag(data);
    exif_data_unref(data);
    *orientation = orientations[tag < sizeof orientations / sizeof *orientations ? tag : 0];
    return true;
}

static size_t upright_index(Orientation orientation, PixelFormat stored, size_t x, size_t y) {
    x = orientation.flips_x ? stored.width - 1 - x : x;
    y = orientation.flips_y ? stored.height - 1 - y : y;
    return orientation.transposes ? x * stored.height + y : y * stored.width + x;
}

static void turn_tile(void *upright, const Picture *stored, Orientation orientation, size_t left,
                      size_t top) {
    PixelFormat format = stored->format;
    for (size_t y = top; y < top + TILE && y < format.height; y++)
        for (size_t x = left; x < left + TILE && x < format.width; x++) {
            size_t from = y * format.width + x, to = upright_index(orientation, format, x, y);
            if (format.type == PIXEL_FLOAT)
                ((float *)upright)[to] = ((const float *)stored->pixels)[from];
            else
                ((uint8_t *)upright)[to] = ((const uint8_t *)stored->pixels)[from];
        }
}

bool turn_upright(Picture *picture, Orientation orientation, Problem *problem) {
    if (!orientation.flips_x && !orientation.flips_y && !orientation.transposes)
        return true;
    PixelFormat format = picture->format;
    size_t bytes = format.width * format.height * pixel_bytes(format.type);
    Picture stored = {format, malloc(bytes), bytes};
    if (!stored.pixels)
        return fail(problem, "out of memory");
    memcpy(stored.pixels, picture->pixels, bytes);
    for (size_t top = 0; top < format.height; top += TILE)
        for (size_t left = 0; left < format.width; left += TILE)
            turn_tile(picture->pixels, &stored, orientation, left, top);
    free(stored.pixels);
    if (orientation.transposes) {
        picture->format.width = format.height;
        picture->format.height = format.width;
    }
    return true;
}
