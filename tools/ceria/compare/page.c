/* An experiment as one page. */
#include "output/page.h"

#include "allocate.h"
#include "drawings.h"
#include "output/text.h"
#include "present.h"

#include <stdlib.h>
#include <string.h>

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

/* Those from `first` to `last` that have figures. */
static void write_drawings(FILE *out, const Experiment *experiment, Drawing first, Drawing last,
                           const char *title, const char *caption) {
    if (!can_draw(experiment, first))
        return;
    fprintf(out, "<h2>%s</h2>\n<div class=\"columns\">\n", title);
    for (Drawing drawing = first; drawing <= last; drawing++)
        if (can_draw(experiment, drawing))
            page_figure(out, drawing_names[drawing], drawing_writers[drawing], experiment);
    fputs("</div>\n", out);
    write_note(out, caption, false);
}

void write_page(FILE *out, const void *subject) {
    const Experiment *experiment = subject;
    char *title = new_text("Comparison of %s", basename(experiment->request.program[0]));
    page_begin(out, title, "");
    free(title);
    char *conclusion = conclusion_of(experiment);
    page_conclude(out, conclusion);
    free(conclusion);
    show_notes(out, experiment, write_note);
    write_method(out, experiment);
    write_drawings(
        out, experiment, RANKING, BREAKDOWN, "From the fastest to the slowest",
        "Start-up opens the manager and builds kernels. The work runs from the first task to the last wait. "
        "The rest is loading, the program's own input and output, and closing.");
    write_drawings(
        out, experiment, TIME, EFFICIENCY, "Scaling",
        "Medians, with bars from the fastest run to the slowest. Dashed lines are backends that have no "
        "workers to count, and a grey ground marks more workers than this machine has usable CPUs.");
    fputs("<h2>Settings</h2>\n", out);
    show_table(out, experiment, table_write_html);
    write_note(
        out,
        "Times are medians. The spread is the work's range, as a share of its median. Speed-up and "
        "efficiency are those of the work. Moved counts the bytes for devices, local stores and ranks.",
        false);
    fputs("<h2>Machine</h2>\n<dl>\n", out);
    list_facts(&experiment->machine, write_fact, out);
    fputs("</dl>\n", out);
    page_end(out);
}
