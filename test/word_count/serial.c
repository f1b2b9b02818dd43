/* With no argument, counts standard input a byte at a time. With BYTES, writes that many seeded random ones:
 * half are white space, and the rest have any value. */
#include "common/random.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char spaces[] = {' ', '\t', '\n', '\v', '\f', '\r'};

static void write_noise(uint64_t bytes) {
    for (uint64_t i = 0; i < bytes; i++) {
        uint64_t bits = random_bits(bytes, i);
        putchar(bits >> 63 ? spaces[bits % sizeof spaces] : (int)(bits % 256));
    }
}

static void count(void) {
    size_t lines = 0, words = 0, bytes = 0;
    bool was_in_word = false;
    for (int byte; (byte = getchar()) != EOF; bytes++) {
        bool is_in_word = !memchr(spaces, byte, sizeof spaces);
        lines += byte == '\n';
        words += is_in_word && !was_in_word;
        was_in_word = is_in_word;
    }
    printf("%zu %zu %zu\n", lines, words, bytes);
}

int main(int argc, char **argv) {
    if (argc > 1)
        write_noise(strtoull(argv[1], NULL, 10));
    else
        count();
    return EXIT_SUCCESS;
}
