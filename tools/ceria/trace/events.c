#include "events.h"

#include <search.h>
#include <string.h>

const char *const lane_kind_names[LANE_KINDS] = {"ppe", "thread", "spe", "gpu", "link"};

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

static int compare_entries(const void *a, const void *b) {
    return ORDER(((const Entry *)a)->id, ((const Entry *)b)->id);
}

uint64_t trace_index_tasks(Trace *trace) {
    uint32_t count = trace->tasks.count;
    Index *index = &trace->index;
    index->entries = allocate(count, sizeof *index->entries);
    index->buckets = allocate((size_t)count + 2, sizeof *index->buckets);
    for (uint32_t i = 0; i < count; i++)
        index->entries[i] = (Entry){trace->tasks.at[i].id, i};
    sort_array(index->entries, count, sizeof *index->entries, compare_entries);
    while (count > 0 && index->entries[count - 1].id >> index->shift > count)
        index->shift++;
    for (uint32_t bucket = 0, i = 0; bucket <= count + 1; bucket++) {
        while (i < count && index->entries[i].id >> index->shift < bucket)
            i++;
        index->buckets[bucket] = i;
    }
    for (uint32_t i = 1; i < count; i++)
        if (index->entries[i].id == index->entries[i - 1].id)
            return index->entries[i].id;
    return 0;
}

uint32_t trace_find_task(const Trace *trace, uint64_t id) {
    const Index *index = &trace->index;
    if (id == 0 || id >> index->shift > trace->tasks.count)
        return NONE;
    const uint32_t *bucket = &index->buckets[id >> index->shift];
    const Entry *found = bsearch(&(Entry){id, 0}, index->entries + bucket[0], bucket[1] - bucket[0],
                                 sizeof *found, compare_entries);
    return found ? found->task : NONE;
}

uint32_t *trace_first_edges(const Trace *trace) {
    uint32_t *first_edges = allocate((size_t)trace->tasks.count + 1, sizeof *first_edges);
    FOR_EACH (edge, trace->edges)
        first_edges[edge->after + 1]++;
    for (uint32_t i = 0; i < trace->tasks.count; i++)
        first_edges[i + 1] += first_edges[i];
    return first_edges;
}

void trace_free(Trace *trace) {
    free(trace->command.at);
    free(trace->lanes.at);
    free(trace->tasks.at);
    free(trace->edges.at);
    free(trace->events.at);
    free(trace->builds.at);
    free(trace->terms.at);
    free(trace->index.entries);
    free(trace->index.buckets);
    tdestroy(trace->names, free);
}
