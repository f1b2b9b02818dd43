#include "cell/poison.h"

#include <string.h>
#include <wchar.h>

/* The C library's functions on wide characters are its fast ones on 32-bit words. */
_Static_assert(sizeof(wchar_t) == sizeof(uint32_t), "a wide character is a word");
enum { WORD = sizeof(uint32_t) };

static char byte_of(uint32_t word, const char *at) {
    char bytes[WORD];
    memcpy(bytes, &word, WORD);
    return bytes[(uintptr_t)at % WORD];
}

static size_t bytes_before_word(const void *start, size_t bytes) {
    size_t head = -(uintptr_t)start % WORD;
    return head < bytes ? head : bytes;
}

void poison_fill(void *start, size_t bytes, uint32_t word) {
    char *at = start;
    size_t head = bytes_before_word(start, bytes), words = (bytes - head) / WORD;
    for (size_t i = 0; i < head; i++)
        at[i] = byte_of(word, at + i);
    if (words > 0)
        wmemset((void *)(at + head), (wchar_t)word, words);
    for (size_t i = head + words * WORD; i < bytes; i++)
        at[i] = byte_of(word, at + i);
}

const char *poison_find_damage(const void *start, size_t bytes) {
    const char *at = start;
    /* Poison repeats with each word, so one good word vouches for the rest. */
    size_t suspect = bytes > WORD && memcmp(at, at + WORD, bytes - WORD) == 0 ? WORD : bytes;
    for (size_t i = 0; i < suspect; i++)
        if (at[i] != byte_of(POISON_WORD, at + i))
            return at + i;
    return NULL;
}

const char *poison_find_word(const void *start, size_t bytes) {
    size_t head = bytes_before_word(start, bytes), words = (bytes - head) / WORD;
    return words ? (const char *)wmemchr((const void *)((const char *)start + head), (wchar_t)POISON_WORD,
                                         words)
                 : NULL;
}
