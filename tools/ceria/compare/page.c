/* An experiment as one page. */
#include "output/page.h"

#include "allocate.h"
#include "drawings.h"
#include "output/text.h"
#include "present.h"

#include <stdlib.h>
#include <string.h>

static const char style[] =
    ".wide{overflow-x:auto}\n.wide table{width:100%;white-space:nowrap;font-size:13px}\n"
    ".wide th,.wide td{padding:3px 5px}\n.wide .number+.text{padding-left:12px}\n"
    "p{margin:6px 0;overflow-wrap:anywhere}\n"
    "dl{display:grid;grid-template-columns:max-content auto;gap:1px 20px;font-size:14px}\n"
    "p.bad{color:#b3261e}\ndt{color:#555}\ndd{margin:0}\n";

static void write_note(FILE *out, const char *note, bool is_bad) {
    fprintf(out, "<p class=\"note%s\">", is_bad ? " bad" : "");
    put_html(out, note);
    fputs("</p>\n", out);
}

static void write_fact(void *out, const char *label, const char *text) {
    fprintf(out, "<dt>%s</dt><dd>", label);
    put_html(out, text);
    fputs("</dd>\n", out);
}

static void write_code(FILE *out, const char *before, const char *code, const char *after) {
    fprintf(out, "%s<code>", before);
    put_html(out, code);
    fprintf(out, "</code>%s", after);
}

static void write_check(FILE *out, const Request *request) {
    if (request->result_path)
        write_code(out, "The file ", request->result_path, "");
    else
        fputs("Standard output", out);
    if (request->ignored)
        write_code(out, ", without the text that matches ", request->ignored, ",");
    Tolerance tolerance = request->tolerance;
    bool is_exact = tolerance.absolute == 0 && tolerance.relative == 0;
    fputs(is_exact ? " must be the same as on ppe" : " must agree with ppe's, each number within", out);
    if (tolerance.absolute > 0)
        fprintf(out, " %g%s", tolerance.absolute, tolerance.relative > 0 ? " plus" : "");
    if (tolerance.relative > 0)
        fprintf(out, " %g times its size", tolerance.relative);
    putc('.', out);
}

static void write_method(FILE *out, const Experiment *experiment) {
    const Request *request = &experiment->request;
    char *program = quoted_program(experiment);
    write_code(out, "<p>", program, "</p>\n");
    free(program);
    fprintf(out, "<p class=\"note\">Every setting ran in turn, in %d timed round%s after %d untimed. ",
            request->repeats, request->repeats == 1 ? "" : "s", request->warm_ups);
    if (!request->skips_check)
        write_check(out, request);
    fputs("</p>\n", out);
}

void write_page(FILE *out, const void *subject) {
    const Experiment *experiment = subject;
    char *title = new_text("Comparison of %s", basename(experiment->request.program[0]));
    page_begin(out, title, style);
    free(title);
    write_method(out, experiment);
    write_scaling(out, experiment);
    fputs("<h2>Settings</h2>\n<div class=\"wide\">\n", out);
    show_table(out, experiment, table_write_html);
    fputs("</div>\n", out);
    write_note(
        out,
        "Times are medians. The spread is the work's range, as a share of its median. Speed-up and "
        "efficiency are those of the work. Moved counts the bytes for devices, local stores and ranks.",
        false);
    show_notes(out, experiment, write_note);
    write_breakdown(out, experiment);
    fputs("<h2>Machine</h2>\n<dl>\n", out);
    list_facts(&experiment->machine, write_fact, out);
    fputs("</dl>\n", out);
    page_end(out);
}
