#include "trace/trace.h"

#include "os/lock.h"
#include "os/memory.h"
#include "trace/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

_Thread_local HTask trace_subject;

/* One moment by both clocks. */
struct moment {
    uint64_t ticks;
    int64_t ns;
};

struct trace {
    char *path;
    char real_path[PATH_MAX]; /* or empty; the program may change its folder */
    int file, spill;
    _Atomic uint64_t spilled_bytes;
    atomic_int error; /* an errno */
    struct moment start;
    struct lock lock;
    struct lane *lanes; /* newest first */
    void *texts;        /* a tree for tsearch */
};

/* What goes before each buffer in the temporary file. */
struct spill_header {
    const struct lane *lane;
    size_t bytes;
};

static struct moment moment_now(void) {
    return (struct moment){clock_ticks(), clock_ns()};
}

static ce_status cannot_write(const char *path, int error) {
    return error_set(error == ENOMEM ? CE_ERR_MEMORY : CE_ERR_USAGE, "cannot write the trace '%s': %s", path,
                     strerror(error));
}

static bool is_regular(int file) {
    struct stat status;
    return fstat(file, &status) == 0 && S_ISREG(status.st_mode);
}

static int open_nameless(const char *stem) {
    char *name = NULL;
    if (asprintf(&name, "%s.XXXXXX", stem) < 0)
        return -1;
    int file = mkostemp(name, O_CLOEXEC);
    if (file >= 0)
        unlink(name);
    free(name);
    return file;
}

/* Beside the trace if it can be, since the folder for temporary files may be in memory. */
static int open_spill(const struct trace *trace) {
    int file = is_regular(trace->file) ? open_nameless(trace->path) : -1;
    return file >= 0 ? file : open_nameless(P_tmpdir "/ceria");
}

ce_status trace_open(struct trace **opened, const char *path) {
    struct trace *trace = *opened = calloc(1, sizeof *trace);
    if (!trace)
        return error_no_memory();
    trace->file = trace->spill = -1;
    trace->start = moment_now();
    if (!(trace->path = strdup(path)) ||
        (trace->file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) < 0 ||
        (trace->spill = open_spill(trace)) < 0)
        return cannot_write(path, errno);
    if (!realpath(path, trace->real_path)) /* as for a pipe */
        trace->real_path[0] = '\0';
    return CE_OK;
}

struct lane *trace_add_lane(struct trace *trace, const char *kind, const char *format, ...) {
    struct lane *lane = calloc(1, sizeof *lane);
    if (!lane)
        return NULL;
    lane->trace = trace;
    lane->kind = kind;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lane->name, sizeof lane->name, format, arguments);
    va_end(arguments);
    lock_take(&trace->lock);
    lane->next = trace->lanes;
    lane->number = lane->next ? lane->next->number + 1 : 1;
    trace->lanes = lane;
    lock_give(&trace->lock);
    return lane;
}

void trace_spoil(struct trace *trace, int error) {
    atomic_compare_exchange_strong(&trace->error, &(int){0}, error);
}

RARE void lane_spill(struct lane *lane) {
    struct trace *trace = lane->trace;
    struct spill_header header = {lane, lane->used};
    size_t bytes = sizeof header + lane->used;
    off_t offset = (off_t)atomic_fetch_add(&trace->spilled_bytes, bytes);
    struct iovec vectors[] = {{&header, sizeof header}, {lane->bytes, lane->used}};
    ssize_t written = trace->error ? 0 : pwritev(trace->spill, vectors, 2, offset);
    if (written != (ssize_t)bytes) /* a write to a file is short only when there is no room */
        trace_spoil(trace, written < 0 ? errno : ENOSPC);
    lane->used = 0;
    memset(lane->previous, 0, sizeof lane->previous);
}

APART void lane_put_term(struct lane *lane, enum term term, const void *numbers, size_t bytes) {
    const uint64_t *words = numbers;
    size_t count = bytes / sizeof *words;
    while (count > 0 && words[count - 1] == 0)
        count--;
    for (size_t i = 0; i <= count; i++)
        LANE_RECORD(lane, PACKED_TERM, i ? words[i - 1] : (uint64_t)term_head(term, count));
}

APART void lane_put_label(struct lane *lane, const char *label) {
    for (size_t at = 0, length = strlen(label); at <= length; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, label + at, length - at < sizeof word ? length - at : sizeof word);
        LANE_RECORD(lane, PACKED_LABEL, word);
    }
}

const struct lane *trace_newest_lane(const struct trace *trace) {
    return trace->lanes;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

char *trace_keep_text(struct trace *trace, const char *text) {
    char **kept = tfind(text, &trace->texts, compare_texts), *copy = kept ? NULL : strdup(text);
    if (copy && !(kept = tsearch(copy, &trace->texts, compare_texts)))
        free(copy);
    return kept ? *kept : NULL;
}

void trace_close(struct trace *trace) {
    if (!trace)
        return;
    for (struct lane *lane; (lane = trace->lanes); free(lane))
        trace->lanes = lane->next;
    if (trace->file >= 0)
        close(trace->file);
    if (trace->spill >= 0)
        close(trace->spill);
    tdestroy(trace->texts, free);
    free(trace->path);
    free(trace);
}

/* ---- Reading the events back ---- */

struct reading {
    event_visitor *visit;
    void *context;
    struct moment start;
    double ns_per_tick;
};

/* As by clock_ns. Both ends of a slice go through here, so that slices still nest. */
static uint64_t ns_of(const struct reading *reading, const struct lane *lane, uint64_t time) {
    struct moment start = reading->start;
    int64_t ns = lane->counts_ns ? (int64_t)time - start.ns
                                 : (int64_t)((double)(int64_t)(time - start.ticks) * reading->ns_per_tick);
    return (uint64_t)(ns > 0 ? start.ns + ns : start.ns);
}

static void convert_times(const struct reading *reading, const struct lane *lane, struct event *event) {
    uint64_t *fields = event->fields, start = ns_of(reading, lane, fields[FIELD_TIME]);
    if (is_slice(event->kind)) {
        uint64_t end = ns_of(reading, lane, fields[FIELD_TIME] + fields[FIELD_DURATION]);
        fields[FIELD_DURATION] = end > start ? end - start : 0;
    }
    fields[FIELD_TIME] = start;
}

/* Undoes lane_put, and returns what follows the event. */
static const unsigned char *unpack(const unsigned char *start, uint64_t previous[][MAX_FIELDS],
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

static void visit_buffer(const struct reading *reading, const struct lane *lane, const unsigned char *bytes,
                         size_t count) {
    uint64_t previous[PACKED_LABEL + 1][MAX_FIELDS] = {{0}};
    for (const unsigned char *at = bytes; at < bytes + count;) {
        struct event event;
        at = unpack(at, previous, &event);
        if (event.kind < EVENT_KINDS)
            convert_times(reading, lane, &event);
        reading->visit(reading->context, lane, &event);
    }
}

/* It stops once *error, an errno, is set. */
static void visit_events(struct trace *trace, event_visitor *visit, void *context, int *error) {
    struct moment start = trace->start, end = moment_now();
    struct reading reading = {visit, context, start,
                              (double)(end.ns - start.ns) / (double)(end.ticks - start.ticks + 1)};
    unsigned char *bytes = malloc(LANE_BYTES);
    if (!bytes)
        *error = ENOMEM;
    for (uint64_t at = 0; !*error && at < trace->spilled_bytes;) {
        struct spill_header header = {0};
        struct iovec vectors[] = {{&header, sizeof header}, {bytes, LANE_BYTES}};
        ssize_t got = preadv(trace->spill, vectors, 2, (off_t)at);
        if (got < (ssize_t)(sizeof header + header.bytes))
            *error = got < 0 ? errno : EIO;
        else
            visit_buffer(&reading, header.lane, bytes, header.bytes);
        at += sizeof header + header.bytes;
    }
    free(bytes);
    for (const struct lane *lane = trace->lanes; lane; lane = lane->next)
        visit_buffer(&reading, lane, lane->bytes, lane->used);
}

int trace_visit(struct trace *trace, event_visitor *visit, void *context) {
    int error = trace->error;
    visit_events(trace, visit, context, &error);
    return error;
}

/* ---- From fields to the format's arguments ---- */

enum { MAX_EDGES_IN_EVENT = 512 };

struct held {
    int64_t *words;
    size_t count, capacity;
};

struct export {
    struct json json;
    uint64_t (*id_of)(HTask task);
    struct json_event edges; /* the latest task's, which its spawn may yet carry */
    uint64_t after[MAX_EDGES_IN_EVENT];
    char place[16];
    struct held(
        *held)[2]; /* by lane: the terms and the label of its next spawn, which may be in a later buffer */
};

static uint64_t id_in(const struct export *export, const uint64_t *fields) {
    return fields[0] ? export->id_of((HTask){(struct ce_task *)(uintptr_t)fields[0], fields[1]}) : 0;
}

static const char *name_place(struct export *export, int place) {
    bool is_rank = place >= CE_RANK(0);
    const char *kind = is_rank                       ? "Rank"
                       : place == CE_PPE             ? "PPE"
                       : place % 2 == CE_GPU_ANY % 2 ? "GPU"
                                                     : "SPE";
    if (place < CE_SPE(0))
        return place == CE_ANY ? NULL : kind;
    snprintf(export->place, sizeof export->place, "%s %d", kind,
             is_rank ? place - CE_RANK(0) : (place - CE_SPE(0)) / 2);
    return export->place;
}

/* trace.h lists the fields of each kind. */
static void name_fields(struct export *export, const uint64_t *fields, struct json_event *event) {
    const uint64_t *more = fields + (is_slice(event->kind) ? FIELD_MORE : FIELD_NAME + 1);
    if (event->kind == EVENT_SPAWN) {
        event->bytes = more[2];
        event->input = more[3];
        event->output = more[4];
        event->indices = more[5] + 1;
        event->priority = (int)more[6];
        event->place = name_place(export, (int)more[7]);
    } else if (event->kind == EVENT_TASK) {
        event->indices = more[0] + 1;
    } else if (event->kind == EVENT_STEAL) {
        event->from = (uint32_t)more[0];
    } else if (event->kind == EVENT_DMA_WAIT) {
        event->queue = (uint32_t)more[0];
        event->tags = (uint32_t)more[1];
    } else if (event->kind == EVENT_DMA || event->kind == EVENT_TRANSFER) {
        event->bytes = more[0];
        event->queue = (uint32_t)more[1];
        event->tag = (uint32_t)more[2];
        event->elements = (uint32_t)more[3];
        event->is_fenced = more[4];
    }
    if (event->kind <= EVENT_JOIN || event->kind == EVENT_WAIT)
        event->parent = id_in(export, more);
}

static void flush_edges(struct export *export) {
    if (export->edges.after_count > 0)
        json_add_event(&export->json, &export->edges);
    export->edges.after_count = 0;
}

static void hold_word(struct export *export, struct held *held, int64_t word) {
    int64_t *words = array_reserve(held->words, &held->capacity, held->count + 1, sizeof *words);
    if (words)
        (held->words = words)[held->count++] = word;
    else
        export->json.error = ENOMEM;
}

static void export_event(void *context, const struct lane *lane, const struct event *packed) {
    struct export *export = context;
    struct json_event *edges = &export->edges;
    const uint64_t *fields = packed->fields;
    struct held *terms = export->held[lane->number], *label = terms + 1;
    if (packed->kind >= EVENT_KINDS) {
        hold_word(export, packed->kind == PACKED_TERM ? terms : label, (int64_t)fields[0]);
        return;
    }
    uint64_t id = id_in(export, fields + FIELD_SLOT);
    if (packed->kind == EVENT_EDGE) {
        if (id != edges->id || edges->after_count == MAX_EDGES_IN_EVENT)
            flush_edges(export);
        edges->id = id;
        edges->rank = (uint32_t)lane->rank;
        edges->lane = (uint32_t)lane->number;
        export->after[edges->after_count++] = id_in(export, fields + FIELD_NAME);
        return;
    }
    struct json_event event = {.kind = packed->kind,
                               .name = (const char *)(uintptr_t)fields[FIELD_NAME],
                               .rank = (uint32_t)lane->rank,
                               .lane = (uint32_t)lane->number,
                               .start_ns = fields[FIELD_TIME] - (uint64_t)lane->trace->start.ns,
                               .duration_ns = fields[FIELD_DURATION],
                               .id = id,
                               .after = export->after};
    name_fields(export, fields, &event);
    if (event.kind <= EVENT_JOIN && id == edges->id) {
        event.after_count = edges->after_count;
        edges->after_count = 0;
    }
    if (event.kind <= EVENT_JOIN && !export->json.error) {
        event.terms = terms->words;
        event.term_words = terms->count;
        event.label = label->count ? (const char *)label->words : NULL;
        terms->count = label->count = 0;
    }
    edges->start_ns = event.start_ns; /* an edge has no time of its own */
    json_add_event(&export->json, &event);
}

static void export_command(struct json *json) {
    FILE *words = fopen("/proc/self/cmdline", "re");
    if (!words)
        return;
    char *word = NULL;
    for (size_t capacity = 0; getdelim(&word, &capacity, '\0', words) > 0;)
        json_add_word(json, word);
    free(word);
    fclose(words);
}

/* Returns an errno, or 0. */
static int export_trace(struct trace *trace, const struct trace_heading *heading, FILE *out) {
    struct export export = {.json.out = out, .id_of = heading->id_of};
    size_t lanes = trace->lanes ? (size_t)trace->lanes->number : 0;
    if (!(export.held = calloc(lanes + 1, sizeof *export.held)))
        return ENOMEM;
    export.edges = (struct json_event){.kind = EVENT_EDGE, .name = "edge", .after = export.after};
    json_begin(&export.json, &heading->run);
    export_command(&export.json);
    json_begin_events(&export.json);
    for (const struct lane *lane = trace->lanes; lane; lane = lane->next)
        if (lane->used > 0 || strcmp(lane->kind, "thread") != 0)
            json_add_lane(&export.json, (uint32_t)lane->rank, (uint32_t)lane->number, lane->name, lane->kind);
    visit_events(trace, export_event, &export, &export.json.error);
    flush_edges(&export);
    json_end(&export.json);
    for (size_t number = 1; number <= lanes; number++) {
        free(export.held[number][0].words);
        free(export.held[number][1].words);
    }
    free(export.held);
    return export.json.error;
}

/* ---- Replacing the file ---- */

/* These return an errno, or 0. */

static int write_json(struct trace *trace, const struct trace_heading *heading, int file) {
    int copy = fcntl(file, F_DUPFD_CLOEXEC, 0); /* some file systems report a full disk only at a close */
    FILE *out = copy < 0 ? NULL : fdopen(copy, "w");
    int error = out ? export_trace(trace, heading, out) : errno;
    if (copy >= 0 && (out ? fclose(out) : close(copy)) != 0 && !error)
        error = errno;
    return error;
}

static int write_in_place(struct trace *trace, const struct trace_heading *heading) {
    return is_regular(trace->file) && ftruncate(trace->file, 0) != 0
               ? errno
               : write_json(trace, heading, trace->file);
}

/* The old trace stays until the new one is whole, wherever it can be replaced. */
static int write_and_replace(struct trace *trace, const struct trace_heading *heading) {
    int draft = draft_open(trace->file, trace->real_path);
    int error = draft >= 0 ? write_json(trace, heading, draft) : 0;
    if (!error && (draft < 0 || !draft_replace(draft, trace->real_path)))
        error = write_in_place(trace, heading);
    if (draft >= 0)
        close(draft);
    return error;
}

/* Processes that share a file take turns, so that it holds the whole trace of one. */
ce_status trace_write(struct trace *trace, const struct trace_heading *heading) {
    if (trace->error)
        return cannot_write(trace->path, trace->error);
    bool is_locked = is_regular(trace->file) && flock(trace->file, LOCK_EX) == 0;
    int error = write_and_replace(trace, heading);
    if (is_locked) /* a close would leave the lock with any forked child */
        flock(trace->file, LOCK_UN);
    return error ? cannot_write(trace->path, error) : CE_OK;
}
