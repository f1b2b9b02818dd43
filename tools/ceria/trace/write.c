#include "events.h"
#include "output/text.h"

#include <ceria/ceria.h>
#include <inttypes.h>

static void put_name(FILE *out, const char *key, const Name *name) {
    if (!name)
        return;
    fprintf(out, ",\"%s\":", key);
    put_json(out, name->text);
}

static void put_time(FILE *out, const char *key, int64_t ns) {
    fprintf(out, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

static void put_if_set(FILE *out, const char *key, uint64_t value) {
    if (value)
        fprintf(out, ",\"%s\":%" PRIu64, key, value);
}

static void put_indices(FILE *out, int64_t indices) {
    if (indices != 1)
        fprintf(out, ",\"indices\":%" PRId64, indices);
}

static void put_header(FILE *out, const Trace *trace) {
    fprintf(out,
            "{\"ceriaTrace\":%d,\"displayTimeUnit\":\"ns\",\n\"otherData\":{\"version\":\"" CE_VERSION "\"",
            TRACE_VERSION);
    put_name(out, "backend", trace->backend);
    put_name(out, "policy", trace->policy);
    put_name(out, "simulated", trace->simulated);
    fprintf(out, ",\"workers\":%d,\"command\":[", trace->workers);
    FOR_EACH (word, trace->command) {
        fputs(word == trace->command.at ? "" : ",", out);
        put_json(out, (*word)->text);
    }
    fputs("]},\n\"traceEvents\":[", out);
}

static void put_lane(FILE *out, const Lane *lane) {
    fprintf(out, "\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32, lane->rank,
            lane->tid);
    fprintf(out, ",\"args\":{\"kind\":\"%s\"", lane_kind_names[lane->kind]);
    put_name(out, "name", lane->name);
    fputs("}}", out);
}

static void put_spawn(FILE *out, const Trace *trace, uint32_t index, const uint32_t *first_edges) {
    const Task *task = &trace->tasks.at[index];
    for (uint32_t i = first_edges[index]; i < first_edges[index + 1]; i++)
        fprintf(out, "%s%" PRIu64 "%s", i == first_edges[index] ? ",\"after\":[" : "",
                trace->tasks.at[trace->edges.at[i].before].id, i + 1 < first_edges[index + 1] ? "," : "]");
    put_if_set(out, "parent", task->parent);
    put_indices(out, task->indices);
    if (task->priority)
        fprintf(out, ",\"priority\":%d", task->priority);
    put_name(out, "place", task->place);
    put_if_set(out, "bytes", task->bytes);
    put_if_set(out, "input", task->input);
    put_if_set(out, "output", task->output);
}

/* After the id, if there is one. */
static void put_arguments(FILE *out, const Event *event) {
    const char *comma = event->id ? "," : "";
    if (event->category == EVENT_TASK)
        put_indices(out, event->amount);
    if (event->category == EVENT_WAIT && event->amount)
        fprintf(out, "%s\"parent\":%" PRId64, comma, event->amount);
    if (event->category == EVENT_STEAL)
        fprintf(out, "%s\"from\":%" PRId64, comma, event->amount);
    if (event->category == EVENT_DMA || event->category == EVENT_TRANSFER)
        fprintf(out, "%s\"bytes\":%" PRId64, comma, event->amount);
    if (event->category == EVENT_DMA_WAIT)
        fprintf(out, "%s\"queue\":%d,\"tags\":%" PRIu32, comma, event->queue, event->tags);
    if (event->category == EVENT_DMA)
        fprintf(out, ",\"queue\":%d,\"tag\":%d%s", event->queue, __builtin_ctz(event->tags),
                event->is_fenced ? ",\"fenced\":true" : "");
    if (event->flight)
        put_time(out, "flight", event->flight);
}

static void put_event(FILE *out, const Trace *trace, const Event *event, const uint32_t *first_edges) {
    const Lane *lane = &trace->lanes.at[event->lane];
    fprintf(out, ",\n{\"ph\":\"%c\",\"cat\":\"%s\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32,
            is_slice(event->category) ? 'X' : 'i', category_names[event->category], lane->rank, lane->tid);
    put_name(out, "name", event->name);
    put_time(out, "ts", event->start);
    if (is_slice(event->category))
        put_time(out, "dur", event->end - event->start);
    fputs(",\"args\":{", out);
    if (event->id)
        fprintf(out, "\"id\":%" PRIu64, event->id);
    if (event->category == EVENT_SPAWN || event->category == EVENT_JOIN)
        put_spawn(out, trace, event->task, first_edges);
    put_arguments(out, event);
    fputs("}}", out);
}

void trace_write(FILE *out, const Trace *trace) {
    uint32_t *first_edges = allocate((size_t)trace->tasks.count + 1, sizeof *first_edges);
    FOR_EACH (edge, trace->edges)
        first_edges[edge->after + 1]++;
    for (uint32_t i = 0; i < trace->tasks.count; i++)
        first_edges[i + 1] += first_edges[i];
    put_header(out, trace);
    FOR_EACH (lane, trace->lanes) {
        fputs(lane == trace->lanes.at ? "" : ",", out);
        put_lane(out, lane);
    }
    FOR_EACH (event, trace->events)
        put_event(out, trace, event, first_edges);
    fputs("\n]}\n", out);
    free(first_edges);
}
