#include "text.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#define REPLACEMENT "\uFFFD"

enum { LAST_ASCII = 0x7F, LAST_CONTROL = 0x9F, LAST_CODE_POINT = 0x10FFFF };

/* Returns how many bytes it used. */
static size_t put_wide_character(FILE *out, const char *text) {
    wchar_t character;
    size_t length = mbrtowc(&character, text, strnlen(text, 4), &(mbstate_t){0});
    bool is_valid = length <= 4 && character <= LAST_CODE_POINT;
    if (is_valid && character > LAST_CONTROL)
        fwrite(text, 1, length, out);
    else
        fputs(REPLACEMENT, out);
    return is_valid ? length : 1;
}

void put_escaped(FILE *out, const char *text, Escape *escape) {
    while (*text) {
        if ((unsigned char)*text > LAST_ASCII) {
            text += put_wide_character(out, text);
            continue;
        }
        char spare[8];
        const char *escaped = escape(*text, spare);
        if (escaped)
            fputs(escaped, out);
        else
            putc(*text, out);
        text++;
    }
}

static const char *escape_plain(char character, char spare[8]) {
    return iscntrl(character) ? REPLACEMENT : NULL;
}

void put_plain(FILE *out, const char *text) {
    put_escaped(out, text, escape_plain);
}

static const char *escape_html(char character, char spare[8]) {
    if (!strchr("<>&\"'\t\n", character))
        return escape_plain(character, spare);
    snprintf(spare, 8, "&#%d;", character);
    return spare;
}

void put_html(FILE *out, const char *text) {
    put_escaped(out, text, escape_html);
}

static const char *escape_csv(char character, char spare[8]) {
    return character == '"' ? "\"\"" : NULL;
}

void put_csv(FILE *out, const char *text) {
    fputs(*text && strchr("=+-@\t\r", *text) ? "\"'" : "\"", out);
    put_escaped(out, text, escape_csv);
    putc('"', out);
}

static const char *escape_json(char character, char spare[8]) {
    if (character == '"' || character == '\\')
        snprintf(spare, 8, "\\%c", character);
    else if (character == '<' || iscntrl(character))
        snprintf(spare, 8, "\\u%04x", (unsigned char)character);
    else
        return NULL;
    return spare;
}

void put_json(FILE *out, const char *text) {
    putc('"', out);
    put_escaped(out, text, escape_json);
    putc('"', out);
}
