/* The report as one page. */
#include "output/page.h"

#include "data.h"
#include "output/embed.h"
#include "output/text.h"

EMBED(timeline_style, "tools/ceria/report/script/timeline.css");
EMBED(timeline_markup, "tools/ceria/report/script/timeline.html");
EMBED(timeline_tracks, "tools/ceria/report/script/tracks.js");
EMBED(timeline_drawing, "tools/ceria/report/script/drawing.js");
EMBED(timeline_picks, "tools/ceria/report/script/picks.js");
EMBED(timeline_controls, "tools/ceria/report/script/controls.js");

static void write_legend(FILE *out, const Report *report, const char *title, int first, int end) {
    fprintf(out, "<p class=\"legend\">%s", title);
    for (int colour = first; colour < end; colour++) {
        const char *meaning = colour_meaning(report, colour);
        if (!meaning)
            continue;
        fprintf(out, " <span><i style=\"background:%s\"></i>", colour_text(colour));
        put_html(out, meaning);
        fputs("</span>", out);
    }
    fputs(first == 0 ? " <span><i class=\"critical\"></i>on the critical path</span></p>\n" : "</p>\n", out);
}

static void write_table(FILE *out, const char *title, Table table) {
    fprintf(out, "<section>\n<h2>%s</h2>\n", title);
    table_write_html(out, &table);
    fputs("</section>\n", out);
    table_free(&table);
}

void report_write_page(FILE *out, const void *subject) {
    const Report *report = subject;
    char *title = run_title(report->run), *setting = report_setting(report),
         *conclusion = report_conclusion(report);
    page_begin(out, title, timeline_style);
    fputs("<p>", out);
    put_html(out, setting);
    fputs("</p>\n", out);
    page_conclude(out, conclusion);
    free(title);
    free(setting);
    free(conclusion);

    fputs("<noscript>\n", out);
    report_write_timeline(out, report);
    fputs("</noscript>\n<div id=\"timeline\" hidden>\n", out);
    write_legend(out, report, "Limit:", FIRST_LIMIT_COLOUR, COLOURS);
    write_legend(out, report, "Lanes:", 0, FIRST_LIMIT_COLOUR);
    fprintf(out, "%s</div>\n<div class=\"columns\">\n", timeline_markup);
    write_table(out, is_narrowed(report) ? "What limits this part" : "What limits the whole run",
                limit_table(report));
    write_table(out, "Work and critical path", figure_table(report));
    write_table(out, "Time by kind", kind_table(report));
    write_table(out, "Time by lane", lane_table(report));
    fputs("</div>\n", out);
    write_timeline_data(out, report);
    fprintf(out, "<script type=\"module\">\n%s%s%s%s</script>\n", timeline_tracks, timeline_drawing,
            timeline_picks, timeline_controls);
    page_end(out);
}
