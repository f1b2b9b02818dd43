/* What picture.c and the file of each format share. */
#ifndef FFT_FILES_CODEC_H
#define FFT_FILES_CODEC_H

#include "picture.h"

#include <stdio.h>

typedef struct Decoding {
    TaskManager *tm;
    FILE *file;
    Picture *picture;
    Problem *problem;
} Decoding;

bool decode_pnm(const Decoding *decoding);
bool decode_png(const Decoding *decoding);
bool decode_jpeg(const Decoding *decoding);

/* The subject is a Picture. */
bool encode_pgm(FILE *file, const void *subject, Problem *problem);
bool encode_png(FILE *file, const void *subject, Problem *problem);

/* Checks the size in a file's header, and only then allocates the pixels. */
bool start_picture(const Decoding *decoding, size_t width, size_t height, unsigned white, bool is_colour);

/* Records a library's complaint or, if the file ended or could not be read, that cause. Returns false. */
bool fail_decoding(const Decoding *decoding, const char *format_name, const char *complaint);

/* BT.601, with weights that sum to 1 exactly, so that a grey stays what it is. */
static inline double luma(double red, double green, double blue) {
    return (299 * red + 587 * green + 114 * blue) / 1000;
}

static inline void set_pixel(Picture *picture, size_t x, size_t y, double grey) {
    size_t index = y * picture->format.width + x;
    if (picture->format.type == PIXEL_FLOAT)
        ((float *)picture->pixels)[index] = (float)grey;
    else
        ((uint8_t *)picture->pixels)[index] = (uint8_t)grey;
}

#endif
