/* JPEG's colour spaces, which the netpbm tools in files_test.sh cannot write. */
#include "files/picture.h"
#include "suites.h"

#include <jpeglib.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Sample {
    J_COLOR_SPACE given, stored;
    int channels;
    bool has_adobe_marker;
    JSAMPLE values[4];
} Sample;

static void write_one_pixel(FILE *file, Sample sample) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = jpeg.image_height = 1;
    jpeg.input_components = sample.channels;
    jpeg.in_color_space = sample.given;
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, sample.stored);
    jpeg_set_quality(&jpeg, 100, TRUE);
    jpeg.write_Adobe_marker = sample.has_adobe_marker;
    jpeg_start_compress(&jpeg, TRUE);
    jpeg_write_scanlines(&jpeg, &(JSAMPROW){sample.values}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
}

/* The grey that the example reads, or -1. */
static double grey_read_from(Sample sample) {
    char path[] = P_tmpdir "/ceria-jpeg-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "wb");
    if (!file)
        return -1;
    write_one_pixel(file, sample);
    fclose(file);

    Picture picture = {0};
    Problem problem;
    double grey = -1;
    if (read_picture(manager, path, &picture, &problem))
        grey = picture.format.type == PIXEL_FLOAT ? *(float *)picture.pixels : *(uint8_t *)picture.pixels;
    ce_free(manager, picture.pixels);
    unlink(path);
    return grey;
}

static const double orange_luma = 0.299 * 200 + 0.587 * 100 + 0.114 * 50;

static void rgb_gives_luma(void) {
    CU_ASSERT_DOUBLE_EQUAL(grey_read_from((Sample){JCS_RGB, JCS_YCbCr, 3, false, {200, 100, 50}}),
                           orange_luma, 0.5);
    CU_ASSERT_DOUBLE_EQUAL(grey_read_from((Sample){JCS_RGB, JCS_RGB, 3, true, {200, 100, 50}}), orange_luma,
                           0.001);
}

static void cmyk_gives_the_luma_of_its_colour(void) {
    double shaded = orange_luma * 0.8;
    CU_ASSERT_DOUBLE_EQUAL(grey_read_from((Sample){JCS_CMYK, JCS_CMYK, 4, true, {200, 100, 50, 204}}), shaded,
                           0.001);
    CU_ASSERT_DOUBLE_EQUAL(grey_read_from((Sample){JCS_CMYK, JCS_YCCK, 4, true, {200, 100, 50, 204}}), shaded,
                           1);
    CU_ASSERT_DOUBLE_EQUAL(grey_read_from((Sample){JCS_CMYK, JCS_CMYK, 4, false, {55, 155, 205, 51}}), shaded,
                           0.001);
}

const CU_TestInfo jpeg_tests[] = {
    {"RGB gives luma", rgb_gives_luma},
    {"CMYK gives the luma of its colour", cmyk_gives_the_luma_of_its_colour},
    CU_TEST_INFO_NULL,
};
