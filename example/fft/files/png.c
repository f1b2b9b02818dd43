/* PNG through libpng. Reading avoids its simplified interface, which would apply gamma. */
#include "codec.h"
#include "common/grey_png.h"

#include <png.h>

enum { MOST_PIXEL_BYTES = 8 }; /* 16-bit RGBA */

/* The pixels that one pass of an interlaced file holds, or all those of any other. */
typedef struct Lattice {
    size_t first_x, first_y, step_x, step_y;
} Lattice;

static void on_error(png_structp png, png_const_charp message) {
    fail_decoding(png_get_error_ptr(png), "PNG", message);
    png_longjmp(png, 1);
}

/* Warnings are about chunks that the filter does not use. */
static void ignore_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static unsigned sample_at(const png_byte *row, size_t index, bool is_wide) {
    return is_wide ? png_get_uint_16(row + 2 * index) : row[index];
}

static void read_lattice(png_structp png, png_infop info, Picture *picture, Lattice lattice) {
    size_t channels = png_get_channels(png, info);
    bool is_wide = png_get_bit_depth(png, info) == 16;
    png_byte row[LARGEST_SIDE * MOST_PIXEL_BYTES];
    if (lattice.first_x >= picture->format.width)
        return;
    for (size_t y = lattice.first_y; y < picture->format.height; y += lattice.step_y) {
        png_read_row(png, row, NULL);
        for (size_t x = lattice.first_x, i = 0; x < picture->format.width;
             x += lattice.step_x, i += channels) {
            double grey = sample_at(row, i, is_wide);
            if (channels >= 3)
                grey = luma(grey, sample_at(row, i + 1, is_wide), sample_at(row, i + 2, is_wide));
            if (channels % 2 == 0)
                grey = over_white(grey, sample_at(row, i + channels - 1, is_wide), picture->format.white);
            set_pixel(picture, x, y, grey);
        }
    }
}

static void read_pixels(png_structp png, png_infop info, Picture *picture) {
    if (png_get_interlace_type(png, info) == PNG_INTERLACE_NONE) {
        read_lattice(png, info, picture, (Lattice){0, 0, 1, 1});
        return;
    }
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++)
        read_lattice(png, info, picture,
                     (Lattice){PNG_PASS_START_COL(pass), PNG_PASS_START_ROW(pass), PNG_PASS_COL_OFFSET(pass),
                               PNG_PASS_ROW_OFFSET(pass)});
}

static bool is_opaque_grey(png_structp png, png_infop info) {
    return png_get_color_type(png, info) == PNG_COLOR_TYPE_GRAY && !png_get_valid(png, info, PNG_INFO_tRNS);
}

static bool read_exif(png_structp png, png_infop info, const Decoding *decoding) {
    png_uint_32 bytes = 0;
    png_bytep exif = NULL;
    return !png_get_eXIf_1(png, info, &bytes, &exif) ||
           read_orientation(exif, bytes, decoding->orientation, decoding->problem);
}

static bool read_png(png_structp png, png_infop info, const Decoding *decoding) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, decoding->file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* start_picture names the real limit */
    png_read_info(png, info);
    if (!start_picture(decoding, png_get_image_width(png, info), png_get_image_height(png, info),
                       png_get_bit_depth(png, info) == 16 ? UINT16_MAX : UINT8_MAX,
                       !is_opaque_grey(png, info)))
        return false;
    png_set_expand(png); /* palettes to RGB, tRNS to alpha, and 1, 2 or 4 bits to 8, all exactly */
    png_read_update_info(png, info);
    read_pixels(png, info, decoding->picture);
    png_read_end(png, info); /* eXIf may follow the pixels */
    return read_exif(png, info, decoding);
}

bool decode_png(const Decoding *decoding) {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, (void *)decoding, on_error, ignore_warning);
    png_infop info = png_create_info_struct(png);
    bool is_read = info ? read_png(png, info, decoding) : fail(decoding->problem, "libpng cannot start");
    png_destroy_read_struct(&png, &info, NULL);
    return is_read;
}

bool encode_png(FILE *file, const void *subject, Problem *problem) {
    const Picture *picture = subject;
    return encode_grey_png(file, picture->pixels, picture->format.width, picture->format.height, problem);
}
