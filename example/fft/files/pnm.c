/* PBM, PGM, PPM and PAM, plain or raw, through libnetpbm. */
#include "codec.h"

#include <netpbm/pam.h>
#include <netpbm/pgm.h>
#include <setjmp.h>
#include <string.h>

enum { MOST_CHANNELS = 4 };

/* libnetpbm's error hook has no argument to carry this in. */
static Problem complaint;

static void keep_complaint(const char *message) {
    fail(&complaint, "%s", message);
}

/* Runs `work`, and returns false where libnetpbm would have printed a message and exited. */
static bool catch_errors(void (*work)(void *state), void *state) {
    jmp_buf on_error;
    pm_init("fft", 0);
    pm_setusererrormsgfn(keep_complaint);
    pm_setjmpbuf(&on_error);
    if (setjmp(on_error) != 0) {
        pm_setjmpbuf(NULL);
        return false;
    }
    work(state);
    pm_setjmpbuf(NULL);
    return true;
}

typedef struct PnmReader {
    const Decoding *decoding;
    struct pam header;
    tuple *row;
} PnmReader;

static bool is_colour(const struct pam *header) {
    return header->depth >= 3;
}

static bool has_opacity(const struct pam *header) {
    return header->depth % 2 == 0 && strstr(header->tuple_type, "_ALPHA");
}

static bool is_plain(const struct pam *header) {
    return header->format == PBM_FORMAT || header->format == PGM_FORMAT || header->format == PPM_FORMAT;
}

static double grey_of(const struct pam *header, const sample *pixel) {
    double grey = is_colour(header) ? luma(pixel[0], pixel[1], pixel[2]) : pixel[0];
    return has_opacity(header) ? over_white(grey, pixel[header->depth - 1], header->maxval) : grey;
}

static void read_header(void *state) {
    PnmReader *reader = state;
    pnm_readpaminit(reader->decoding->file, &reader->header, PAM_STRUCT_SIZE(tuple_type));
}

static void read_rows(void *state) {
    PnmReader *reader = state;
    const struct pam *header = &reader->header;
    reader->row = pnm_allocpamrow(header);
    for (int y = 0; y < header->height; y++) {
        pnm_readpamrow(header, reader->row);
        for (int x = 0; x < header->width; x++)
            set_pixel(reader->decoding->picture, x, y, grey_of(header, reader->row[x]));
    }
}

static bool read_pixels(PnmReader reader) {
    reader.header.file = reader.decoding->file;
    bool is_read = catch_errors(read_rows, &reader) || fail_decoding(reader.decoding, "PNM", complaint.text);
    pnm_freepamrow(reader.row);
    return is_read;
}

typedef struct TerminatedText {
    FILE *file;
    bool has_ended;
} TerminatedText;

static ssize_t read_terminated(void *state, char *buffer, size_t room) {
    TerminatedText *text = state;
    if (text->has_ended)
        return 0;
    size_t count = fread(buffer, 1, room, text->file);
    text->has_ended = count < room;
    if (text->has_ended)
        buffer[count++] = '\n';
    return ferror(text->file) ? -1 : (ssize_t)count;
}

/* libnetpbm wants white space after the last number, so it reads the file with a newline added. */
static bool read_plain_pixels(PnmReader reader) {
    TerminatedText text = {reader.decoding->file, false};
    Decoding terminated = *reader.decoding;
    terminated.file = fopencookie(&text, "r", (cookie_io_functions_t){.read = read_terminated});
    if (!terminated.file)
        return fail_with_errno(terminated.problem, "cannot read");
    reader.decoding = &terminated;
    bool is_read = read_pixels(reader);
    fclose(terminated.file);
    return is_read;
}

bool decode_pnm(const Decoding *decoding) {
    PnmReader reader = {.decoding = decoding};
    const struct pam *header = &reader.header;
    if (!catch_errors(read_header, &reader))
        return fail_decoding(decoding, "PNM", complaint.text);
    if (header->depth > MOST_CHANNELS)
        return fail(decoding->problem, "a PAM file of %u channels is neither grey nor RGB", header->depth);
    if (!start_picture(decoding, header->width, header->height, header->maxval,
                       is_colour(header) || has_opacity(header)))
        return false;
    return is_plain(header) ? read_plain_pixels(reader) : read_pixels(reader);
}

typedef struct PgmWriter {
    FILE *file;
    const Picture *picture;
} PgmWriter;

static void write_rows(void *state) {
    const PgmWriter *writer = state;
    int width = (int)writer->picture->format.width, height = (int)writer->picture->format.height;
    const uint8_t *pixel = writer->picture->pixels;
    gray row[LARGEST_SIDE];
    pgm_writepgminit(writer->file, width, height, UINT8_MAX, 0);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++)
            row[x] = *pixel++;
        pgm_writepgmrow(writer->file, row, width, UINT8_MAX, 0);
    }
}

bool encode_pgm(FILE *file, const void *subject, Problem *problem) {
    const Picture *picture = subject;
    return catch_errors(write_rows, &(PgmWriter){file, picture}) ||
           fail(problem, "cannot encode: %s", complaint.text);
}
