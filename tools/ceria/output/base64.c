#include "base64.h"

enum { DIGIT_BITS = 6 };

static void put_bits(Base64 *text, unsigned bits, unsigned count) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    text->bits = text->bits << count | bits;
    for (text->bit_count += count; text->bit_count >= DIGIT_BITS;) {
        text->bit_count -= DIGIT_BITS;
        putc_unlocked(digits[(text->bits >> text->bit_count) % (1 << DIGIT_BITS)], text->out);
    }
}

void base64_put(Base64 *text, uint8_t byte) {
    put_bits(text, byte, 8);
}

void base64_end(Base64 *text) {
    unsigned missing = (DIGIT_BITS - text->bit_count) % DIGIT_BITS;
    put_bits(text, 0, missing);
    fprintf(text->out, "%.*s", (int)missing / 2, "==");
}
