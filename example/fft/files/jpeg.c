/* JPEG through libjpeg. */
#include "codec.h"

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>
#include <string.h>

enum { EXIF_MARKER = JPEG_APP0 + 1, MOST_MARKER_BYTES = 0xFFFF };

typedef struct JpegReader {
    struct jpeg_decompress_struct jpeg; /* first, so that a callback can cast back */
    struct jpeg_error_mgr errors;
    jmp_buf on_error;
    const Decoding *decoding;
} JpegReader;

static void on_error(j_common_ptr jpeg) {
    JpegReader *reader = (JpegReader *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code != JWRN_JPEG_EOF && jpeg->err->msg_code != JERR_INPUT_EOF)
        clearerr(reader->decoding->file); /* libjpeg reads ahead, so reaching the end is not the cause */
    fail_decoding(reader->decoding, "JPEG", message);
    longjmp(reader->on_error, 1);
}

/* Where pixels are missing or damaged, libjpeg only warns and makes them up. */
static void on_message(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                       code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !is_harmless)
        on_error(jpeg);
}

static J_COLOR_SPACE output_space(J_COLOR_SPACE stored) {
    if (stored == JCS_CMYK || stored == JCS_YCCK)
        return JCS_CMYK;
    return stored == JCS_RGB ? JCS_RGB : JCS_GRAYSCALE;
}

static double grey_of(const struct jpeg_decompress_struct *jpeg, const JSAMPLE *pixel) {
    if (jpeg->out_color_space == JCS_GRAYSCALE)
        return pixel[0];
    double colour = luma(pixel[0], pixel[1], pixel[2]);
    if (jpeg->out_color_space == JCS_RGB)
        return colour;
    /* Adobe's files store the light that each ink leaves; others store the ink. */
    if (jpeg->saw_Adobe_marker)
        return colour * pixel[3] / MAXJSAMPLE;
    return (MAXJSAMPLE - colour) * (MAXJSAMPLE - pixel[3]) / MAXJSAMPLE;
}

static void read_rows(struct jpeg_decompress_struct *jpeg, Picture *picture) {
    size_t channels = (size_t)jpeg->output_components;
    JSAMPARRAY row =
        jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, jpeg->output_width * channels, 1);
    for (size_t y = 0; y < jpeg->output_height; y++) {
        jpeg_read_scanlines(jpeg, row, 1);
        for (size_t x = 0; x < jpeg->output_width; x++)
            set_pixel(picture, x, y, grey_of(jpeg, row[0] + x * channels));
    }
}

/* XMP's data has the same marker. */
static bool read_exif(const struct jpeg_decompress_struct *jpeg, const Decoding *decoding) {
    const size_t skipped = sizeof EXIF_SIGNATURE;
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length >= skipped && memcmp(marker->data, EXIF_SIGNATURE, skipped) == 0)
            return read_orientation(marker->data + skipped, marker->data_length - skipped,
                                    decoding->orientation, decoding->problem);
    return true;
}

static bool read_jpeg(JpegReader *reader) {
    struct jpeg_decompress_struct *jpeg = &reader->jpeg;
    if (setjmp(reader->on_error))
        return false;
    jpeg_create_decompress(jpeg);
    jpeg_stdio_src(jpeg, reader->decoding->file);
    jpeg_save_markers(jpeg, EXIF_MARKER, MOST_MARKER_BYTES);
    jpeg_read_header(jpeg, TRUE);
    if (!read_exif(jpeg, reader->decoding))
        return false;
    jpeg->out_color_space = output_space(jpeg->jpeg_color_space);
    if (!start_picture(reader->decoding, jpeg->image_width, jpeg->image_height, MAXJSAMPLE,
                       jpeg->out_color_space != JCS_GRAYSCALE))
        return false;
    jpeg_start_decompress(jpeg);
    read_rows(jpeg, reader->decoding->picture);
    jpeg_finish_decompress(jpeg);
    return true;
}

bool decode_jpeg(const Decoding *decoding) {
    JpegReader reader = {.decoding = decoding};
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = on_error;
    reader.errors.emit_message = on_message;
    bool is_read = read_jpeg(&reader);
    jpeg_destroy_decompress(&reader.jpeg);
    return is_read;
}
