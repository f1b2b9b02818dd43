/* A trace's two files, and its lanes. */
#include "trace/draft.h"
#include "trace/state.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

_Thread_local HTask trace_subject;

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
    struct iovec pieces[] = {{&header, sizeof header}, {lane->bytes, lane->used}};
    ssize_t written = trace->error ? 0 : pwritev(trace->spill, pieces, 2, offset);
    if (written != (ssize_t)bytes) /* a write to a file is short only when there is no room */
        trace_spoil(trace, written < 0 ? errno : ENOSPC);
    lane->used = 0;
    memset(lane->previous, 0, sizeof lane->previous);
}

typedef void buffer_visitor(void *context, const struct lane *lane, const unsigned char *bytes, size_t count);

/* It stops once *error, an errno, is set. */
static void visit_buffers(struct trace *trace, buffer_visitor *visit, void *context, int *error) {
    struct moment start = trace->start, end = moment_now();
    trace->ns_per_tick = (double)(end.ns - start.ns) / (double)(end.ticks - start.ticks + 1);
    unsigned char *bytes = malloc(LANE_BYTES);
    if (!bytes)
        *error = ENOMEM;
    for (uint64_t at = 0; !*error && at < trace->spilled_bytes;) {
        struct spill_header header = {0};
        struct iovec pieces[] = {{&header, sizeof header}, {bytes, LANE_BYTES}};
        ssize_t got = preadv(trace->spill, pieces, 2, (off_t)at);
        if (got < (ssize_t)(sizeof header + header.bytes))
            *error = got < 0 ? errno : EIO;
        else
            visit(context, header.lane, bytes, header.bytes);
        at += sizeof header + header.bytes;
    }
    free(bytes);
    for (const struct lane *lane = trace->lanes; lane; lane = lane->next)
        visit(context, lane, lane->bytes, lane->used);
}

/* These return an errno, or 0. */

/* Nothing is written after an error, so a file that lacks events also lacks its end. */
static int write_json(struct trace *trace, const struct trace_heading *heading, int file) {
    int copy = fcntl(file, F_DUPFD_CLOEXEC, 0); /* some file systems report a full disk only at a close */
    struct writer writer = {.out = copy < 0 ? NULL : fdopen(copy, "w"), .trace = trace, .heading = heading};
    if (!writer.out) {
        int error = errno;
        if (copy >= 0)
            close(copy);
        return error;
    }
    json_begin(&writer);
    visit_buffers(trace, json_add_events, &writer, &writer.error);
    json_end(&writer);
    json_flush(&writer);
    return fclose(writer.out) != 0 && !writer.error ? errno : writer.error;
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

struct visit {
    const struct trace *trace;
    event_visitor *visit;
    void *context;
};

static void visit_events(void *context, const struct lane *lane, const unsigned char *bytes, size_t count) {
    const struct visit *visit = context;
    uint64_t previous[EVENT_KINDS][MAX_FIELDS] = {{0}};
    for (const unsigned char *at = bytes; at < bytes + count;) {
        struct event event;
        at = event_unpack(at, previous, &event);
        uint64_t *fields = event.fields, start = since_start(visit->trace, lane, fields[FIELD_TIME]);
        if (event_is_slice(&event))
            fields[FIELD_DURATION] =
                since_start(visit->trace, lane, fields[FIELD_TIME] + fields[FIELD_DURATION]) - start;
        fields[FIELD_TIME] = start + (uint64_t)visit->trace->start.ns;
        visit->visit(visit->context, lane, &event);
    }
}

int trace_visit(struct trace *trace, event_visitor *visit, void *context) {
    int error = trace->error;
    visit_buffers(trace, visit_events, &(struct visit){trace, visit, context}, &error);
    return error;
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
