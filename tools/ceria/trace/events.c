#include "events.h"

#include <search.h>
#include <string.h>

const char *const lane_kind_names[LANE_KINDS] = {"ppe", "thread", "spe", "gpu", "link"};
const char *const category_names[CATEGORIES] = {"spawn", "join", "edge",     "steal", "wait",
                                                "task",  "post", "dma_wait", "dma",   "transfer"};

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Name *)a)->text, ((const Name *)b)->text);
}

const Name *trace_name(Trace *trace, const char *text, size_t length) {
    length = length < MAX_NAME_BYTES ? length : MAX_NAME_BYTES;
    Name *name = allocated(malloc(sizeof *name + length + 1));
    name->number = trace->name_count;
    memcpy(name->text, text, length);
    name->text[length] = '\0';
    const Name *known = *(Name **)allocated(tsearch(name, &trace->names, compare_names));
    if (known == name)
        trace->name_count++;
    else
        free(name);
    return known;
}

static int compare_with_task(const void *id, const void *task) {
    return ORDER(*(const uint64_t *)id, ((const Task *)task)->id);
}

uint32_t trace_find_task(const Trace *trace, uint64_t id) {
    if (id == 0 || trace->tasks.count == 0)
        return NONE;
    const Task *task = bsearch(&id, trace->tasks.at, trace->tasks.count, sizeof *task, compare_with_task);
    return task ? (uint32_t)(task - trace->tasks.at) : NONE;
}

void trace_free(Trace *trace) {
    free(trace->command.at);
    free(trace->lanes.at);
    free(trace->tasks.at);
    free(trace->edges.at);
    free(trace->events.at);
    tdestroy(trace->names, free);
}
