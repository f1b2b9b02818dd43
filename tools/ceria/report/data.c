#include "data.h"

#include "output/base64.h"
#include "output/text.h"
#include "strips.h"

#include <inttypes.h>

enum Word {
    WORD_NONE,
    WORD_PROGRAM,
    WORD_POST,
    WORD_BUILD,
    WORD_GET,
    WORD_PUT,
    WORD_DMA_WAIT,
    WORD_COMPILER,
    WORDS
};

typedef struct Writer {
    const Report *report;
    Base64 numbers;
    uint32_t *place_of_span; /* on the page, from 1; 0 if it is left out */
    ARRAY(const char *) texts;
    uint32_t *text_of_name; /* 0 until it is used */
} Writer;

/* Seven bits to a byte, the lowest first, with the top bit set in all but the last. */
static void put_number(Writer *writer, uint64_t number) {
    enum { BITS = 7, MORE = 1 << BITS };
    for (; number >= MORE; number >>= BITS)
        base64_put(&writer->numbers, (uint8_t)(number % MORE | MORE));
    base64_put(&writer->numbers, (uint8_t)number);
}

static uint32_t text_of(Writer *writer, const Name *name) {
    uint32_t *text = &writer->text_of_name[name->number];
    if (*text == 0)
        *text = APPEND(writer->texts, name->text);
    return *text;
}

/* A build that held the span up is its cause here. */
static Span as_shown(const Report *report, const Span *span) {
    Span shown = *span;
    uint32_t build = build_before(&report->spans, &report->run->trace, span);
    if (build != NONE) {
        shown.ready = report->spans.at[build].end;
        shown.cause = build;
        shown.reason = AFTER_BUILD;
    }
    return shown;
}

/* The page has the spans in view, the one after them on each lane, which explains the last gap, and their
 * causes. */
static uint32_t choose_spans(Writer *writer) {
    const Report *report = writer->report;
    const Spans *spans = &report->spans;
    for (uint32_t lane = 0; lane < spans->lanes; lane++) {
        for (uint32_t i = span_after(spans, lane, report->from); i < spans->first[lane + 1]; i++) {
            uint32_t cause = as_shown(report, &spans->at[i]).cause;
            writer->place_of_span[i] = writer->place_of_span[cause == NONE ? i : cause] = 1;
            if (spans->at[i].start >= report->to)
                break;
        }
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < spans->count; i++)
        if (writer->place_of_span[i])
            writer->place_of_span[i] = ++count;
    return count;
}

/* What is done, such as an upload, or nothing for a task's body; for whom; and with how many bytes. */
typedef struct Subject {
    uint32_t deed, name;
    uint64_t id, bytes;
} Subject;

static Subject subject_of(Writer *writer, const Span *span) {
    const Trace *trace = &writer->report->run->trace;
    if (span->activity == BUILDS_KERNEL) {
        const Event *build = &trace->builds.at[span->event];
        return (Subject){WORD_BUILD, text_of(writer, build->name), build->id, 0};
    }
    const Node *node = &writer->report->run->graph.nodes.at[span->node];
    Subject subject = {node->kind == NODE_POST ? WORD_POST : WORD_NONE, .name = WORD_PROGRAM};
    if (node->task != NONE) {
        const Task *task = &trace->tasks.at[node->task];
        subject.name = text_of(writer, task->label ? task->label : task->name);
        subject.id = task->id;
    }
    if (span->activity == CALLS_DMA) {
        const Event *call = &trace->events.at[span->event];
        subject.deed = call->category == EVENT_DMA_WAIT       ? WORD_DMA_WAIT
                       : strcmp(call->name->text, "put") == 0 ? WORD_PUT
                                                              : WORD_GET;
        subject.bytes = (uint64_t)call->amount;
    } else if (node->kind == NODE_TRANSFER) {
        subject.deed = text_of(writer, trace->events.at[node->event].name);
        subject.bytes = (uint64_t)trace->events.at[node->event].amount;
    }
    return subject;
}

static void put_span(Writer *writer, Span span, int64_t previous_end) {
    Subject subject = subject_of(writer, &span);
    const uint64_t numbers[] = {(uint64_t)(span.start - previous_end),
                                (uint64_t)(span.end - span.start),
                                (uint64_t)colour_of(writer->report, &span),
                                (uint64_t)(span.start - span.ready),
                                2U * span.reason + is_critical(writer->report, &span),
                                span.cause == NONE ? 0 : writer->place_of_span[span.cause],
                                subject.deed,
                                subject.name,
                                subject.id >> 32,
                                (uint32_t)subject.id,
                                subject.bytes};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        put_number(writer, numbers[i]);
}

static void put_lane(Writer *writer, uint32_t lane) {
    const Spans *spans = &writer->report->spans;
    uint32_t count = 0;
    FOR_EACH_SPAN(span, spans, lane)
    count += writer->place_of_span[span - spans->at] > 0;
    put_number(writer, lane + 1 < spans->lanes
                           ? text_of(writer, writer->report->run->trace.lanes.at[lane].name)
                           : WORD_COMPILER);
    put_number(writer, count);
    int64_t previous_end = 0;
    FOR_EACH_SPAN(span, spans, lane) {
        if (writer->place_of_span[span - spans->at]) {
            put_span(writer, as_shown(writer->report, span), previous_end);
            previous_end = span->end;
        }
    }
}

static void put_bars(Writer *writer, const Bars *bars, Shape shape) {
    put_number(writer, bars->count);
    int64_t previous_end = 0;
    FOR_EACH (bar, *bars) {
        put_number(writer, (uint64_t)(bar->start - previous_end));
        put_number(writer, (uint64_t)(bar->end - bar->start));
        put_number(writer, shape == SHAPE_PATH    ? writer->place_of_span[bar->value] - 1
                           : shape == SHAPE_CURVE ? bar->value
                                                  : (uint32_t)colour_of_bar(shape, bar));
        previous_end = bar->end;
    }
}

static void put_description(FILE *out, const Writer *writer, const Strips *strips) {
    static const char *const shapes[] = {"limits", "curve", "path", "lanes", "flights"};
    const Report *report = writer->report;
    fprintf(out, "{\"from\":%" PRId64 ",\"to\":%" PRId64 ",\"curveColour\":%d,\"colours\":[", report->from,
            report->to, COLOUR_CURVE);
    for (int colour = 0; colour < COLOURS; colour++) {
        const char *meaning = colour_meaning(report, colour);
        fprintf(out, "%s{\"fill\":\"%s\",\"meaning\":", colour ? "," : "", colour_text(colour));
        put_json(out, meaning ? meaning : "");
        putc('}', out);
    }
    fputs("],\n\"strips\":[", out);
    FOR_EACH (strip, *strips) {
        fprintf(out,
                "%s{\"shape\":\"%s\",\"firstLane\":%" PRIu32 ",\"lanes\":%" PRIu32
                ",\"top\":%d,\"height\":%d,\"least\":%.0f,\"label\":",
                strip > strips->at ? "," : "", shapes[strip->shape], strip->first_lane, strip->lanes,
                strip->top, strip->height, least_height(strip->shape));
        put_json(out, strip->label);
        putc('}', out);
    }
    fputs("],\n\"texts\":[", out);
    FOR_EACH (text, writer->texts) {
        fputs(text > writer->texts.at ? "," : "", out);
        put_json(out, *text);
    }
    fputs("]}", out);
}

void write_timeline_data(FILE *out, const Report *report) {
    static const char *const words[WORDS] = {"",        "the program", "post",     "kernel build",
                                             "DMA get", "DMA put",     "DMA wait", "the compiler"};
    Writer writer = {report,
                     {.out = out},
                     allocate(report->spans.count, sizeof(uint32_t)),
                     .text_of_name = allocate(report->run->trace.name_count, sizeof(uint32_t))};
    for (int word = 0; word < WORDS; word++)
        APPEND(writer.texts, words[word]);
    Strips strips = strips_of(report);
    fputs("<script type=\"text/plain\" id=\"numbers\">", out);
    put_number(&writer, choose_spans(&writer));
    put_number(&writer, report->spans.lanes);
    for (uint32_t lane = 0; lane < report->spans.lanes; lane++)
        put_lane(&writer, lane);
    FOR_EACH (strip, strips)
        for (uint32_t i = 0; i < strip->lanes; i++)
            put_bars(&writer, &strip->bars[i], strip->shape);
    base64_end(&writer.numbers);
    fputs("</script>\n<script type=\"application/json\" id=\"description\">", out);
    put_description(out, &writer, &strips);
    fputs("</script>\n", out);
    free(strips.at);
    free(writer.texts.at);
    free(writer.text_of_name);
    free(writer.place_of_span);
}
