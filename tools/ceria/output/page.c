#include "page.h"

#include "allocate.h"
#include "base64.h"
#include "embed.h"
#include "text.h"

#include <ceria/ceria.h>
#include <stdlib.h>
#include <string.h>

EMBED(common_style, "tools/ceria/output/page.css");

void page_begin(FILE *out, const char *title, const char *style) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
          "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n<title>",
          out);
    put_html(out, title);
    fprintf(out, "</title>\n<style>\n%s%s</style>\n</head>\n<body>\n<h1>", common_style, style);
    put_html(out, title);
    fputs("</h1>\n", out);
}

void page_end(FILE *out) {
    fputs("<footer>Made by Ceria " CE_VERSION "</footer>\n</body>\n</html>\n", out);
}

void page_conclude(FILE *out, const char *conclusion) {
    char *lines = new_text("%s", conclusion), *rest = NULL;
    fputs("<div class=\"conclusion\">\n", out);
    for (const char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        fputs("<p>", out);
        put_html(out, line);
        fputs("</p>\n", out);
    }
    fputs("</div>\n", out);
    free(lines);
}

void page_figure(FILE *out, const char *name, DocumentWriter *draw, const void *subject) {
    char *drawing = written_text(draw, subject);
    fprintf(out, "<figure id=\"%s\">\n%s<figcaption><a download=\"%s.svg\" href=\"data:image/svg+xml;base64,",
            name, drawing, name);
    Base64 text = {.out = out};
    for (const char *byte = drawing; *byte; byte++)
        base64_put(&text, (uint8_t)*byte);
    base64_end(&text);
    fprintf(out, "\">Save as %s.svg</a></figcaption>\n</figure>\n", name);
    free(drawing);
}

/* Okabe and Ito's palette, with grey in place of its yellow, which is faint on white, and the text's
 * colour in place of its black. */
const char *page_colour(size_t series) {
    static const char *const colours[PAGE_COLOURS] = {"#0072b2", "#d55e00", "#009e73",      "#cc79a7",
                                                      "#e69f00", "#56b4e9", "currentColor", "#888888"};
    return colours[series % PAGE_COLOURS];
}
