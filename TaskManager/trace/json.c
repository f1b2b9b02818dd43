/* Unpacks a trace's events into Chrome's JSON. The library links no JSON library, and printf would take most
 * of the time. */
#include "trace/state.h"

#include <errno.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1, MAX_EDGES_IN_EVENT = 512, MAX_PIECE_BYTES = 128 };

/* The predecessors of one task, which its spawn may yet carry. */
struct edges {
    uint64_t id;
    size_t count;
    uint64_t predecessors[MAX_EDGES_IN_EVENT];
};

static const struct {
    const char *category;
    bool is_slice;
    const char *keys[MAX_FIELDS - FIELD_MORE]; /* of a slice's further fields; after a '?', left out if 0 */
} kinds[EVENT_KINDS] = {
    [EVENT_SPAWN] = {.category = "spawn"},
    [EVENT_JOIN] = {.category = "join"},
    [EVENT_EDGE] = {.category = "edge"},
    [EVENT_STEAL] = {.category = "steal"},
    [EVENT_TASK] = {.category = "task", .is_slice = true},
    [EVENT_POST] = {.category = "post", .is_slice = true},
    [EVENT_WAIT] = {.category = "wait", .is_slice = true},
    [EVENT_DMA] = {"dma", true, {"bytes", "queue", "tag", "?elements"}},
    [EVENT_DMA_WAIT] = {"dma_wait", true, {"queue", "tags"}},
    [EVENT_TRANSFER] = {"transfer", true, {"bytes"}},
};

APART void json_flush(struct writer *writer) {
    if (!writer->error && fwrite(writer->text, 1, writer->used, writer->out) != writer->used)
        writer->error = errno;
    writer->used = 0;
}

static void put_bytes(struct writer *writer, const char *bytes, size_t count) {
    if (writer->used > sizeof writer->text - MAX_PIECE_BYTES)
        json_flush(writer);
    memcpy(writer->text + writer->used, bytes, count);
    writer->used += count;
}

static void put(struct writer *writer, const char *text) {
    put_bytes(writer, text, strlen(text));
}

/* With `decimals` of its digits after the point, whatever the locale. */
static void put_fixed(struct writer *writer, uint64_t number, int decimals) {
    enum { MOST = 24 };
    char text[2 * MOST] = "", *at = text + MOST;
    for (int digit = 0; number > 0 || digit <= decimals; digit++, number /= 10) {
        if (digit == decimals && decimals > 0)
            *--at = '.';
        *--at = (char)('0' + number % 10);
    }
    put_bytes(writer, at, MOST); /* a copy of a fixed size needs no call */
    writer->used -= (size_t)(at - text);
}

static void put_number(struct writer *writer, const char *before, uint64_t number) {
    put(writer, before);
    put_fixed(writer, number, 0);
}

/* Of the UTF-8 character at `text`, or 0 if there is none. mbrlen would depend on the program's locale. */
static size_t utf8_length(const char *text) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    size_t length = (size_t)__builtin_clz(~((uint32_t)(unsigned char)*text << 24));
    if (length < 2 || length > 4)
        return length == 0;
    uint32_t code = (unsigned char)*text & 0xFFU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    bool is_surrogate = code >= 0xD800 && code < 0xE000;
    return code >= least[length] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

static void put_string(struct writer *writer, const char *before, const char *text) {
    put(writer, before);
    put(writer, "\"");
    for (size_t length = 0; *text; text += length ? length : 1) {
        length = utf8_length(text);
        char escape[sizeof "\\uffff"];
        if (length == 0 || (unsigned char)*text < ' ' || *text == '"' || *text == '\\') {
            snprintf(escape, sizeof escape, "\\u%04x", length ? (unsigned char)*text : 0xFFFDU);
            put(writer, escape);
        } else {
            for (size_t i = 0; i < length; i++)
                put_bytes(writer, text + i, 1);
        }
    }
    put(writer, "\"");
}

bool event_is_slice(const struct event *event) {
    return kinds[event->kind].is_slice;
}

uint64_t since_start(const struct trace *trace, const struct lane *lane, uint64_t time) {
    int64_t ns = lane->counts_ns
                     ? (int64_t)time - trace->start.ns
                     : (int64_t)((double)(int64_t)(time - trace->start.ticks) * trace->ns_per_tick);
    return ns > 0 ? (uint64_t)ns : 0;
}

static uint64_t id_in(struct writer *writer, const uint64_t *fields) {
    return fields[0] ? writer->heading->id_of((HTask){(struct ce_task *)(uintptr_t)fields[0], fields[1]}) : 0;
}

static void put_lane(struct writer *writer, const char *before, const struct lane *lane) {
    put(writer, before);
    put_number(writer, "\"pid\":", (uint64_t)lane->rank);
    put_number(writer, ",\"tid\":", (uint64_t)lane->number);
}

/* All before the arguments. */
static void put_head(struct writer *writer, const struct lane *lane, const struct event *event) {
    uint64_t time = event->fields[FIELD_TIME], start = since_start(writer->trace, lane, time);
    put(writer, kinds[event->kind].is_slice ? ",\n{\"ph\":\"X\",\"cat\":\"" : ",\n{\"ph\":\"i\",\"cat\":\"");
    put(writer, kinds[event->kind].category);
    const char *name = (const char *)(uintptr_t)event->fields[FIELD_NAME];
    put_string(writer, "\",\"name\":", name ? name : "");
    put_lane(writer, ",", lane);
    put(writer, ",\"ts\":");
    put_fixed(writer, start, 3);
    if (kinds[event->kind].is_slice) {
        uint64_t end = since_start(writer->trace, lane, time + event->fields[FIELD_DURATION]);
        put(writer, ",\"dur\":");
        put_fixed(writer, end > start ? end - start : 0, 3);
    }
    put(writer, ",\"args\":{");
}

/* The arguments of one event, with commas between them. */
struct arguments {
    struct writer *writer;
    bool has_some;
};

static void put_key(struct arguments *arguments, const char *key) {
    put(arguments->writer, arguments->has_some ? ",\"" : "\"");
    put(arguments->writer, key);
    put(arguments->writer, "\":");
    arguments->has_some = true;
}

static void put_argument(struct arguments *arguments, const char *key, uint64_t value) {
    if (*key == '?' && value == 0)
        return;
    put_key(arguments, key + (*key == '?'));
    put_fixed(arguments->writer, value, 0);
}

static void put_indices(struct arguments *arguments, uint64_t less_one) {
    if (less_one != 0)
        put_argument(arguments, "indices", less_one + 1);
}

static void put_place(struct arguments *arguments, int place) {
    put_key(arguments, "place");
    put(arguments->writer, place == CE_PPE ? "\"PPE" : place % 2 == CE_GPU_ANY % 2 ? "\"GPU" : "\"SPE");
    if (place >= CE_SPE(0))
        put_number(arguments->writer, " ", (uint64_t)(place - CE_SPE(0)) / 2);
    put(arguments->writer, "\"");
}

static void put_spawn(struct arguments *arguments, const uint64_t *fields) {
    enum { PARENT = FIELD_NAME + 1, BYTES = PARENT + 2, INPUT, OUTPUT, INDICES, PRIORITY, PLACE };
    put_argument(arguments, "?parent", id_in(arguments->writer, fields + PARENT));
    put_indices(arguments, fields[INDICES]);
    if (fields[PRIORITY]) {
        put_key(arguments, "priority");
        put_number(arguments->writer, (int64_t)fields[PRIORITY] < 0 ? "-" : "",
                   (uint64_t)llabs((int64_t)fields[PRIORITY]));
    }
    if (fields[PLACE] != CE_ANY)
        put_place(arguments, (int)fields[PLACE]);
    put_argument(arguments, "?bytes", fields[BYTES]);
    put_argument(arguments, "?input", fields[INPUT]);
    put_argument(arguments, "?output", fields[OUTPUT]);
}

static void put_particulars(struct arguments *arguments, const struct event *event) {
    enum { FENCED = FIELD_MORE + 4 };
    const uint64_t *fields = event->fields;
    for (int i = 0; kinds[event->kind].keys[i]; i++)
        put_argument(arguments, kinds[event->kind].keys[i], fields[FIELD_MORE + i]);
    if (event->kind == EVENT_SPAWN || event->kind == EVENT_JOIN)
        put_spawn(arguments, fields);
    else if (event->kind == EVENT_TASK)
        put_indices(arguments, fields[FIELD_MORE]);
    else if (event->kind == EVENT_WAIT)
        put_argument(arguments, "?parent", id_in(arguments->writer, fields + FIELD_MORE));
    else if (event->kind == EVENT_STEAL)
        put_argument(arguments, "from", fields[FIELD_NAME + 1]);
    else if (event->kind == EVENT_DMA && fields[FENCED])
        put(arguments->writer, ",\"fenced\":true");
}

/* It takes the edges along, if they are given. */
HOT static void put_event(struct writer *writer, const struct lane *lane, const struct event *event,
                          uint64_t id, struct edges *edges) {
    struct arguments arguments = {writer, false};
    put_head(writer, lane, event);
    put_argument(&arguments, "?id", id);
    if (edges && edges->count > 0) {
        for (size_t i = 0; i < edges->count; i++)
            put_number(writer, i ? "," : ",\"after\":[", edges->predecessors[i]);
        put(writer, "]");
        edges->count = 0;
    }
    put_particulars(&arguments, event);
    put(writer, "}}");
}

static void flush_edges(struct writer *writer, const struct lane *lane, uint64_t time, struct edges *edges) {
    struct event event = {EVENT_EDGE, {[FIELD_TIME] = time, [FIELD_NAME] = (uintptr_t) "edge"}};
    if (edges->count > 0)
        put_event(writer, lane, &event, edges->id, edges);
}

const unsigned char *event_unpack(const unsigned char *start, uint64_t previous[EVENT_KINDS][MAX_FIELDS],
                                  struct event *event) {
    size_t count = start[0] >> 4;
    const unsigned char *at = start + (count + 3) / 2;
    *event = (struct event){.kind = start[0] & 15};
    for (size_t i = 0; i < count; i++) {
        uint64_t change = 0;
        for (int byte = 0; byte < (start[1 + i / 2] >> i % 2 * 4 & 15); byte++)
            change |= (uint64_t)*at++ << 8 * byte;
        event->fields[i] = previous[event->kind][i] ^= change;
    }
    return at;
}

void json_add_events(void *context, const struct lane *lane, const unsigned char *bytes, size_t count) {
    struct writer *writer = context;
    uint64_t previous[EVENT_KINDS][MAX_FIELDS] = {{0}}, time = writer->trace->start.ticks;
    struct edges edges = {0};
    for (const unsigned char *at = bytes; at < bytes + count;) {
        struct event event;
        at = event_unpack(at, previous, &event);
        uint64_t id = id_in(writer, event.fields + FIELD_SLOT);
        if (event.kind != EVENT_EDGE) {
            bool is_their_spawn = id == edges.id && (event.kind == EVENT_SPAWN || event.kind == EVENT_JOIN);
            time = event.fields[FIELD_TIME];
            put_event(writer, lane, &event, id, is_their_spawn ? &edges : NULL);
            continue;
        }
        if (id != edges.id || edges.count == MAX_EDGES_IN_EVENT)
            flush_edges(writer, lane, time, &edges);
        edges.id = id;
        edges.predecessors[edges.count++] = id_in(writer, event.fields + FIELD_NAME);
    }
    flush_edges(writer, lane, time, &edges);
}

static void put_command(struct writer *writer) {
    FILE *words = fopen("/proc/self/cmdline", "re");
    char *word = NULL;
    size_t capacity = 0;
    for (int i = 0; words && getdelim(&word, &capacity, '\0', words) > 0; i++)
        put_string(writer, i ? "," : "", word);
    free(word);
    if (words)
        fclose(words);
}

void json_begin(struct writer *writer) {
    put_number(writer, "{\"ceriaTrace\":", FORMAT_VERSION);
    put_string(writer, ",\"displayTimeUnit\":\"ns\",\n\"otherData\":{\"version\":", CE_VERSION);
    put_string(writer, ",\"backend\":", writer->heading->backend);
    put_string(writer, ",\"policy\":", writer->heading->policy);
    put_number(writer, ",\"workers\":", (uint64_t)writer->heading->workers);
    put(writer, ",\"command\":[");
    put_command(writer);
    put(writer, "]},\n\"traceEvents\":[");
    put(writer, "\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":0,\"args\":{\"name\":\"Ceria\"}}");
    for (const struct lane *lane = writer->trace->lanes; lane; lane = lane->next) {
        if (lane->used == 0 && strcmp(lane->kind, "thread") == 0)
            continue;
        put_lane(writer, ",\n{\"ph\":\"M\",\"name\":\"thread_name\",", lane);
        put_string(writer, ",\"args\":{\"name\":", lane->name);
        put_string(writer, ",\"kind\":", lane->kind);
        put(writer, "}}");
    }
}

void json_end(struct writer *writer) {
    put(writer, "\n]}\n");
}
