#include "page.h"

#include "text.h"

#include <ceria/ceria.h>

static const char common_style[] =
    "body{font:15px/1.45 'Helvetica Neue',Helvetica,Arial,sans-serif;color:#1a1a1a;background:#fff;"
    "max-width:1120px;margin:28px auto;padding:0 24px}\n"
    "h1{font-size:22px;margin:0 0 6px;overflow-wrap:anywhere}\n"
    "h2{font-size:17px;margin:28px 0 8px}\n"
    "code{font:13px 'DejaVu Sans Mono',Menlo,monospace;overflow-wrap:anywhere}\n"
    "table{border-collapse:collapse;border-block:1.5px solid;font-size:14px;"
    "font-variant-numeric:tabular-nums}\n"
    "th,td{padding:3px 8px;text-align:left;vertical-align:top}\n"
    "thead{border-bottom:.75px solid}\n"
    ".number{text-align:right;white-space:nowrap}\n"
    ".bad{color:#b3261e;font-weight:600}\n"
    "figure{margin:16px 0;break-inside:avoid}\n"
    "figcaption,.note,footer{font-size:13px;color:#555}\n"
    "footer{margin-top:28px}\n"
    "svg{max-width:100%;height:auto}\n";

void page_begin(FILE *out, const char *title, const char *style) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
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

/* Okabe and Ito's palette, with grey in place of its yellow, which is faint on white. */
const char *page_colour(size_t series) {
    static const char *const colours[PAGE_COLOURS] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                      "#e69f00", "#56b4e9", "#000000", "#888888"};
    return colours[series % PAGE_COLOURS];
}
