/* Cerium's pipeline: while one strip runs, the next is read and the last is written. */
#include "cell/check.h"
#include "core/cpu/body.h"
#include "core/cpu/items.h"
#include "core/cpu/run.h"

/* The groups of some consecutive units, as a box; x varies fastest. */
struct box {
    int64_t start[3], end[3];
};

struct pipeline {
    struct spu *spu;
    struct plan plan;
    int64_t next_unit, end_unit;
    struct box box;
    struct strip strip; /* the one that is running */
    ce_call_ call;
    struct outcome outcome; /* of the latest call that failed */
};

/* Takes as many of the next units as make a box. A unit has all the groups along the shared axes. The box
 * grows along the first other axis, and is one group thick along any further one. */
static void take_box(struct pipeline *pipeline) {
    const struct store_call *call = pipeline->spu->call;
    const int64_t *groups = call->task.geometry.groups;
    int64_t rest = pipeline->next_unit, taken = 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t start = 0, count = groups[axis];
        if (!(call->shared_axes & 1U << axis) && groups[axis] > 1) {
            start = rest % groups[axis];
            rest /= groups[axis];
            count = taken ? 1 : ce_least_(groups[axis] - start, pipeline->end_unit - pipeline->next_unit);
            taken = taken ? taken : count;
        }
        pipeline->box.start[axis] = start;
        pipeline->box.end[axis] = start + count;
    }
    pipeline->next_unit += taken ? taken : 1;
}

/* The strip after `strip`. An empty strip comes before the first, and after the last. */
static struct strip following(struct pipeline *pipeline, struct strip strip) {
    const struct box *box = &pipeline->box;
    strip.x += strip.count;
    if (strip.x == box->end[0]) {
        strip.x = box->start[0];
        if (++strip.y == box->end[1]) {
            strip.y = box->start[1];
            strip.z++;
        }
    }
    if (strip.count == 0 || strip.z == box->end[2]) {
        if (pipeline->next_unit == pipeline->end_unit)
            return (struct strip){0};
        take_box(pipeline);
        strip = (struct strip){box->start[0], 0, box->start[1], box->start[2]};
    }
    strip.count = ce_least_(pipeline->plan.strip_groups, box->end[0] - strip.x);
    return strip;
}

static void move_excerpt(struct spu *spu, const struct stream *stream, const struct excerpt *excerpt,
                         int kind, int tag) {
    for (int64_t i = 0; i < stream_block_count(stream, excerpt); i++)
        if (!dma_move(&spu->pipeline, kind, tag, stream_block(stream, excerpt, i)))
            spu_no_memory(spu);
}

/* The fence keeps a get behind the put that empties its slot, which has the same tag. */
static void read_strip(struct pipeline *pipeline, struct strip strip, int tag) {
    FOR_EACH_STREAM (stream, &pipeline->plan) {
        stream->next = stream->current;
        if (stream_has_excerpt(stream, stream->current, strip))
            continue;
        stream->next = &stream->excerpts[stream->current == stream->excerpts && stream->excerpts[1].slot];
        stream_place(stream, stream->next, strip);
        if (!stream->is_fresh)
            move_excerpt(pipeline->spu, stream, stream->next, CE_GET_ | CE_FENCE_, tag);
    }
}

static void await_strip(struct pipeline *pipeline, int tag) {
    struct spu *spu = pipeline->spu;
    dma_wait(&spu->pipeline, CE_TAG(tag));
    for (int i = 0; i < pipeline->plan.count; i++)
        pipeline->plan.streams[i].current = pipeline->plan.streams[i].next;
    for (int i = 0; i < pipeline->plan.count; i++)
        pipeline->plan.buffers[i] = stream_buffer(&pipeline->plan.streams[i], pipeline->strip);
    FOR_EACH_STREAM (stream, &pipeline->plan)
        if (stream->current->strips_run++ == 0 && spu->stores->checks)
            audit_arrival(stream);
}

static int call_body(struct pipeline *pipeline, int64_t x, int64_t end) {
    const struct store_call *call = pipeline->spu->call;
    const uint32_t counts[LISTS] = {(uint32_t)call->task.counts[INPUTS],
                                    (uint32_t)call->task.counts[OUTPUTS]};
    pipeline->call.x = x;
    pipeline->call.end = end;
    pipeline->call.y = pipeline->strip.y;
    pipeline->call.z = pipeline->strip.z;
    if (call->by_items) {
        pipeline->outcome = items_run(call->worker, call->by_items, call->task.definition, &pipeline->call,
                                      pipeline->plan.buffers);
        return pipeline->outcome.code;
    }
    int code = body_call(&pipeline->call, pipeline->plan.buffers, pipeline->plan.buffers + counts[INPUTS],
                         call->task.params, counts, call->loop);
    run_after_body(call->worker);
    if (code != 0)
        pipeline->outcome = body_outcome(&pipeline->call, code);
    return code;
}

static void run_again(void *context) {
    struct pipeline *pipeline = context;
    call_body(pipeline, pipeline->strip.x, pipeline->strip.x + pipeline->strip.count);
}

static int run_strip(struct pipeline *pipeline) {
    struct spu *spu = pipeline->spu;
    int64_t end = pipeline->strip.x + pipeline->strip.count;
    if (!spu->call->task.definition->needs_store)
        return call_body(pipeline, pipeline->strip.x, end);
    int code = 0;
    for (int64_t x = pipeline->strip.x; x < end && (code = call_body(pipeline, x, x + 1)) == 0; x++)
        manual_end_index(spu);
    return code;
}

static bool departs(const struct stream *stream, struct strip next) {
    return next.count == 0 || !stream_has_excerpt(stream, stream->current, next);
}

static void audit_strip(struct pipeline *pipeline, struct strip next) {
    struct spu *spu = pipeline->spu;
    FOR_EACH_STREAM (stream, &pipeline->plan)
        audit_guards(spu, stream);
    /* A body that drives the engine has effects that a second run would repeat. */
    FOR_EACH_STREAM (stream, &pipeline->plan)
        if (departs(stream, next))
            audit_departure(spu, stream, spu->call->task.definition->needs_store ? NULL : run_again,
                            pipeline);
}

/* A huge output bypasses the host's cache, unless a get has just brought its lines there. */
static int put_for(const struct stream *stream) {
    enum { UNCACHED_BYTES = 32 << 20 };
    struct footprint declared =
        entry_footprint((struct range){0, stream->entry->size}, &stream->entry->slice);
    return stream->is_fresh && footprint_bytes(&declared) >= UNCACHED_BYTES ? CE_PUT_ | DMA_PAST_CACHE
                                                                            : CE_PUT_;
}

static void write_strip(struct pipeline *pipeline, struct strip next, int tag) {
    FOR_EACH_STREAM (stream, &pipeline->plan)
        if (stream->list == OUTPUTS && departs(stream, next))
            move_excerpt(pipeline->spu, stream, stream->current, put_for(stream), tag);
}

static ce_call_ call_for(const struct store_call *call, const struct plan *plan) {
    int inputs = call->task.counts[INPUTS];
    ce_call_ in_store = {.slices = {plan->slices, plan->slices + inputs},
                         .layouts = {plan->layouts, plan->layouts + inputs},
                         .param_count = call->task.param_count,
                         .form = call->form,
                         .reals = call->task.reals,
                         .local_memory = call->task.local_bytes ? plan->local_memory : NULL,
                         .refuse = body_refuse,
                         .geometry = &call->task.geometry,
                         .worker = call->task.worker,
                         .gather = plan->gathers ? cache_gather : NULL};
    for (int i = 0; i < plan->count; i++)
        if (plan->layouts[i].stride_x != call->form.strides[i >= inputs] &&
            !(i < 32 && call->form.scalars >> i & 1))
            in_store.form = ce_no_form_();
    in_store.form.is_unusual = call->form.is_unusual || plan->gathers;
    return in_store;
}

/* A claim that starts or ends in mid-row has strips that partly overlap along x. The rows of a reduction may
 * have the same slices, so the second must not be read before the first is written. */
static bool partly_overlap(struct strip a, struct strip b) {
    return a.x < b.x + b.count && b.x < a.x + a.count && (a.x != b.x || a.count != b.count);
}

void pipeline_run(struct spu *spu, int64_t first, int64_t end, struct outcome *outcome) {
    const struct store_call *call = spu->call;
    struct pipeline pipeline = {.spu = spu, .next_unit = first, .end_unit = end};
    int64_t row_groups = call->task.geometry.groups[0];
    plan_make(&pipeline.plan, spu, call->shared_axes & 1U ? row_groups : ce_least_(row_groups, end - first));
    pipeline.call = call_for(call, &pipeline.plan);

    pipeline.strip = following(&pipeline, (struct strip){0});
    read_strip(&pipeline, pipeline.strip, 0);
    for (int tag = 0; pipeline.strip.count > 0; tag ^= 1) {
        struct strip next = following(&pipeline, pipeline.strip);
        await_strip(&pipeline, tag);
        bool reads_ahead = pipeline.plan.is_double_buffered && !partly_overlap(pipeline.strip, next);
        if (next.count > 0 && reads_ahead)
            read_strip(&pipeline, next, tag ^ 1);
        if (run_strip(&pipeline) != 0) {
            *outcome = pipeline.outcome;
            return;
        }
        if (spu->stores->checks)
            audit_strip(&pipeline, next);
        write_strip(&pipeline, next, tag);
        if (next.count > 0 && !reads_ahead) {
            dma_wait(&spu->pipeline, UINT32_MAX);
            read_strip(&pipeline, next, tag ^ 1);
        }
        pipeline.strip = next;
    }
    dma_wait(&spu->pipeline, UINT32_MAX);
}
