/* Writes a user's text so that it stays text. Bytes that are not UTF-8 become U+FFFD. */
#ifndef CERIA_OUTPUT_TEXT_H
#define CERIA_OUTPUT_TEXT_H

#include <stdio.h>

/* For an element's content or a quoted attribute, in HTML or SVG. */
void put_html(FILE *out, const char *text);

/* One quoted field. What a spreadsheet would run as a formula gets an apostrophe in front. */
void put_csv(FILE *out, const char *text);

/* A quoted string, which is also safe inside a page's <script>. */
void put_json(FILE *out, const char *text);

/* For a terminal: control characters become U+FFFD. */
void put_plain(FILE *out, const char *text);

/* The loop under all four. `escape` returns what to write for an ASCII character, or NULL to keep it; it
 * may use `spare`. */
typedef const char *Escape(char character, char spare[8]);
void put_escaped(FILE *out, const char *text, Escape *escape);

#endif
