/* The frame and style that every page shares. A page is one file, and fetches nothing. */
#ifndef CERIA_OUTPUT_PAGE_H
#define CERIA_OUTPUT_PAGE_H

#include "document.h"

/* Writes up to and including the <h1>. `style` is the page's own CSS, or "". */
void page_begin(FILE *out, const char *title, const char *style);
void page_end(FILE *out);

/* Each of its lines becomes a paragraph. */
void page_conclude(FILE *out, const char *conclusion);

/* An SVG drawing, with a link that saves it alone as NAME.svg. The name is the program's own. */
void page_figure(FILE *out, const char *name, DocumentWriter *draw, const void *subject);

/* A colour for each series, which colour-blind readers can tell apart. They repeat after PAGE_COLOURS. */
enum { PAGE_COLOURS = 8 };
const char *page_colour(size_t series);

#endif
