#include "codec.h"
#include "common/replace.h"

#include <string.h>
#include <strings.h>

enum { PNM_FIRST_BYTE = 'P', PNG_FIRST_BYTE = 0x89, JPEG_FIRST_BYTE = 0xFF };

bool reshape_picture(TaskManager *tm, Picture *picture, PixelFormat format, Problem *problem) {
    size_t bytes = format.width * format.height * pixel_bytes(format.type);
    if (bytes > picture->capacity) {
        ce_free(tm, picture->pixels);
        picture->pixels = ce_allocate(tm, bytes);
        picture->capacity = picture->pixels ? bytes : 0;
    }
    picture->format = format;
    return picture->pixels || fail(problem, "%s", ce_error(tm));
}

bool start_picture(const Decoding *decoding, size_t width, size_t height, unsigned white,
                   bool has_fractions) {
    if (width == 0 || height == 0)
        return fail(decoding->problem, "the picture has no pixels");
    if (width > LARGEST_SIDE || height > LARGEST_SIDE)
        return fail(decoding->problem, "the picture is too large: %zu x %zu, and the limit is %d a side",
                    width, height, LARGEST_SIDE);
    PixelType type = has_fractions || white > UINT8_MAX ? PIXEL_FLOAT : PIXEL_UINT8;
    PixelFormat format = {width, height, type, (float)white};
    return reshape_picture(decoding->tm, decoding->picture, format, decoding->problem);
}

bool fail_decoding(const Decoding *decoding, const char *format_name, const char *complaint) {
    if (ferror(decoding->file))
        return fail_with_errno(decoding->problem, "cannot read");
    return fail(decoding->problem, "%s %s file: %s", feof(decoding->file) ? "truncated" : "invalid",
                format_name, complaint);
}

/* One byte tells the formats apart, and one byte can be put back even on a pipe. */
static bool decode(const Decoding *decoding) {
    switch (ungetc(getc(decoding->file), decoding->file)) {
    case PNM_FIRST_BYTE:
        return decode_pnm(decoding);
    case PNG_FIRST_BYTE:
        return decode_png(decoding);
    case JPEG_FIRST_BYTE:
        return decode_jpeg(decoding);
    case EOF:
        return ferror(decoding->file) ? fail_with_errno(decoding->problem, "cannot read")
                                      : fail(decoding->problem, "the file is empty");
    default:
        return fail(decoding->problem, "unknown format: not PNM, PNG or JPEG");
    }
}

bool read_picture(TaskManager *tm, const char *path, Picture *picture, Problem *problem) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return fail_with_errno(problem, "cannot open");
    Orientation orientation = {0};
    bool is_read = decode(&(Decoding){tm, file, picture, &orientation, problem});
    fclose(file);
    return is_read && turn_upright(picture, orientation, problem);
}

static Encoder *encoder_for(const char *path) {
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".pgm") == 0)
        return encode_pgm;
    if (extension && strcasecmp(extension, ".png") == 0)
        return encode_png;
    return NULL;
}

bool is_output_name(const char *path) {
    return encoder_for(path) != NULL;
}

bool write_picture(const char *path, const Picture *picture, Problem *problem) {
    Encoder *encode = encoder_for(path);
    if (!encode)
        return fail(problem, "the name must end in .pgm or .png");
    return replace_file_by(path, encode, picture, problem);
}
