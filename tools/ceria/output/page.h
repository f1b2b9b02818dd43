/* The frame and style that every page shares. A page is one file, and fetches nothing. */
#ifndef CERIA_OUTPUT_PAGE_H
#define CERIA_OUTPUT_PAGE_H

#include <stdio.h>

/* Writes up to and including the <h1>. `style` is the page's own CSS, or "". */
void page_begin(FILE *out, const char *title, const char *style);
void page_end(FILE *out);

/* A colour for each series, which colour-blind readers can tell apart. They repeat after PAGE_COLOURS. */
enum { PAGE_COLOURS = 8 };
const char *page_colour(size_t series);

#endif
