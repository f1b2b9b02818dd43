/* A row for each piece of work that has a name: a task, a kernel, a post or a transfer. */
#include "report.h"

#include "output/record.h"

#include <inttypes.h>
#include <math.h>

static void put_row(FILE *out, const Report *report, uint32_t index) {
    const Trace *trace = &report->run->trace;
    const Node *node = &report->run->graph.nodes.at[index];
    const Event *event = &trace->events.at[node->event];
    const Name *label = node->task == NONE ? NULL : trace->tasks.at[node->task].label;
    const Field record[] = {{"name", kind_of(report, index)->name, 0},
                            {"category", category_names[event->category], 0},
                            {"lane", trace->lanes.at[node->lane].name->text, 0},
                            {"start_ns", NULL, (double)(event->start - trace->start)},
                            {"work_ns", NULL, (double)node->work_ns},
                            {"path_ns", NULL, (double)report->run->path.share_ns[index]},
                            {"label", label ? label->text : NULL, NAN},
                            {0}};
    fprintf(out, "%" PRIu64 ",", event->id);
    record_write_csv(out, record);
    putc('\n', out);
}

void report_write_csv(FILE *out, const void *subject) {
    const Report *report = subject;
    const Graph *graph = &report->run->graph;
    fputs("id,name,category,lane,start_ns,work_ns,path_ns,label\n", out);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.at[i].kind >= NODE_TASK)
            put_row(out, report, i);
}
