/* The graph for Graphviz. A solid arrow is a dependency, and a dashed one a spawn or a wait. */
#include "report.h"

#include "output/format.h"
#include "output/text.h"

#include <inttypes.h>

enum { LONGEST_LABEL = 60 };

typedef struct Drawing {
    FILE *out;
    const Report *report;
    const Graph *graph;
    uint32_t *shown_as; /* for each node: the first of its task's, itself, or NONE if it is left out */
    bool *is_critical;  /* for each of those */
} Drawing;

/* Graphviz expands both backslashes and HTML's entities in a label. */
static const char *escape_label(char character, char spare[8]) {
    if (character == '&')
        return "&amp;";
    if (character == '"' || character == '\\')
        return character == '"' ? "\\\"" : "\\\\";
    return character < ' ' || character == '\x7F' ? " " : NULL;
}

static bool is_in_view(const Drawing *drawing, int64_t start, int64_t end) {
    int64_t origin = drawing->graph->trace->start;
    return end - origin >= drawing->report->from && start - origin <= drawing->report->to;
}

/* A task is in view if it was spawned in view and never ran, or if any of its work is. */
static void choose_nodes(Drawing *drawing) {
    const Graph *graph = drawing->graph;
    const Trace *trace = graph->trace;
    bool *has_run = allocate(graph->nodes.count, sizeof *has_run),
         *is_seen = allocate(graph->nodes.count, sizeof *is_seen);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const Node *node = &graph->nodes.at[i];
        bool is_same_task = i > 0 && node->task != NONE && node->task == node[-1].task;
        drawing->shown_as[i] = is_same_task ? drawing->shown_as[i - 1] : i;
        drawing->is_critical[drawing->shown_as[i]] |= drawing->report->run->path.has_node[i];
    }
    FOR_EACH (stretch, graph->stretches) {
        has_run[drawing->shown_as[stretch->node]] = true;
        is_seen[drawing->shown_as[stretch->node]] |= is_in_view(drawing, stretch->start, stretch->end);
    }
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const Node *node = &graph->nodes.at[i];
        if (!has_run[i] && node->task != NONE)
            is_seen[i] = is_in_view(drawing, trace->tasks.at[node->task].spawn_ns,
                                    trace->tasks.at[node->task].spawn_ns);
        else if (!has_run[i] && node->event != NONE)
            is_seen[i] =
                is_in_view(drawing, trace->events.at[node->event].start, trace->events.at[node->event].end);
        if (!is_seen[drawing->shown_as[i]] || node->kind == NODE_THREAD)
            drawing->shown_as[i] = NONE;
    }
    free(has_run);
    free(is_seen);
}

static void put_label(const Drawing *drawing, const char *name, uint32_t first) {
    const Graph *graph = drawing->graph;
    int64_t work_ns = 0;
    int colour = COLOUR_PROGRAM;
    for (uint32_t i = first; i < graph->nodes.count && drawing->shown_as[i] == first; i++) {
        work_ns += graph->nodes.at[i].work_ns;
        colour = graph->nodes.at[i].kind == NODE_TASK ? kind_of(drawing->report, i)->colour : colour;
    }
    char *label = shortened(name, LONGEST_LABEL);
    fputs("label=\"", drawing->out);
    put_escaped(drawing->out, label, escape_label);
    free(label);
    fprintf(drawing->out, "\\n%s\", fillcolor=\"%s55\"", format_time((double)work_ns).text,
            colour_text(colour));
}

static void put_node(const Drawing *drawing, uint32_t index) {
    const Trace *trace = drawing->graph->trace;
    const Node *node = &drawing->graph->nodes.at[index];
    const Task *task = node->task == NONE ? NULL : &trace->tasks.at[node->task];
    fprintf(drawing->out, "n%" PRIu32 " [", index);
    if (task && task->is_join)
        fputs("shape=point", drawing->out);
    else if (task || node->kind == NODE_TRANSFER)
        put_label(drawing, task ? task_title(task) : trace->events.at[node->event].name->text, index);
    else
        fputs("label=\"wait\", shape=ellipse, fillcolor=white", drawing->out);
    if (task)
        fprintf(drawing->out, ", tooltip=\"task %" PRIu64 "\"", task->id);
    fputs(drawing->is_critical[index] ? ", penwidth=3];\n" : "];\n", drawing->out);
}

static void put_edge(const Drawing *drawing, uint32_t before, uint32_t after, bool is_dashed) {
    before = drawing->shown_as[before];
    after = drawing->shown_as[after];
    if (before == NONE || after == NONE || before == after)
        return;
    fprintf(drawing->out, "n%" PRIu32 " -> n%" PRIu32 "%s;\n", before, after,
            is_dashed ? " [style=dashed]" : "");
}

/* Each spawn follows its script's latest wait, or else its parent's start. */
static void put_edges(const Drawing *drawing, uint32_t index) {
    const Graph *graph = drawing->graph;
    const Node *node = &graph->nodes.at[index];
    for (uint32_t i = 0; i < node->successor_count; i++)
        put_edge(drawing, index, graph->successors[node->first_successor + i], false);
    for (uint32_t i = 0, cause = index; i < node->step_count; i++) {
        const Step *step = &graph->steps.at[node->first_step + i];
        if (step->awaits != NONE)
            cause = step->awaits;
        else if (step->releases != NONE)
            put_edge(drawing, cause, step->releases, true);
    }
}

void report_write_dot(FILE *out, const void *subject) {
    const Report *report = subject;
    const Graph *graph = &report->run->graph;
    Drawing drawing = {out, report, graph, allocate(graph->nodes.count, sizeof(uint32_t)),
                       allocate(graph->nodes.count, sizeof(bool))};
    choose_nodes(&drawing);
    fputs("strict digraph tasks {\nnode [shape=box, style=\"filled,rounded\", fontname=Helvetica, "
          "fontsize=11];\n"
          "edge [color=\"#555555\", arrowsize=.7];\n",
          out);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if (drawing.shown_as[i] == i)
            put_node(&drawing, i);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        put_edges(&drawing, i);
    fputs("}\n", out);
    free(drawing.shown_as);
    free(drawing.is_critical);
}
