/* What picture.c and the file of each format share. */
#ifndef FFT_FILES_CODEC_H
#define FFT_FILES_CODEC_H

#include "orientation.h"
#include "picture.h"

#include <stdio.h>

typedef struct Decoding {
    TaskManager *tm;
    FILE *file;
    Picture *picture;
    Orientation *orientation; /* upright, unless the decoder sets it */
    Problem *problem;
} Decoding;

bool decode_pnm(const Decoding *decoding);
bool decode_png(const Decoding *decoding);
bool decode_jpeg(const Decoding *decoding);

/* The subject is a Picture. */
bool encode_pgm(FILE *file, const void *subject, Problem *problem);
bool encode_png(FILE *file, const void *subject, Problem *problem);

/* Checks the size in a file's header, and only then allocates the pixels. Colour and transparency make greys
 * with fractions. */
bool start_picture(const Decoding *decoding, size_t width, size_t height, unsigned white, bool has_fractions);

/* Records a library's complaint or, if the file ended or could not be read, that cause. Returns false. */
bool fail_decoding(const Decoding *decoding, const char *format_name, const char *complaint);

/* BT.601, with weights that sum to 1 exactly, so that a grey stays what it is. */
static inline double luma(double red, double green, double blue) {
    return (299 * red + 587 * green + 114 * blue) / 1000;
}

/* An opacity has the same range as a grey. */
static inline double over_white(double grey, double opacity, double white) {
    return white - (white - grey) * opacity / white;
}

static inline void set_pixel(Picture *picture, size_t x, size_t y, double grey) {
    size_t index = y * picture->format.width + x;
    if (picture->format.type == PIXEL_FLOAT)
        ((float *)picture->pixels)[index] = (float)grey;
    else
        ((uint8_t *)picture->pixels)[index] = (uint8_t)grey;
}

#endif
