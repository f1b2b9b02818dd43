#include "simulation.h"

#include <stdarg.h>
#include <string.h>

static const Name *name_for(Trace *log, const char *text) {
    return trace_name(log, text, strlen(text));
}

uint32_t log_lane(Simulation *simulation, LaneKind kind, uint32_t rank, const char *format, ...) {
    Trace *log = simulation->log;
    if (!log)
        return NONE;
    char name[MAX_NAME_BYTES + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    return APPEND(log->lanes, (Lane){name_for(log, name), kind, log->lanes.count + 1, rank});
}

static void add_lanes(Simulation *simulation) {
    const Trace *source = simulation->graph->trace;
    for (uint32_t i = 0; i < simulation->runner_count; i++) {
        const Runner *runner = &simulation->runners[i];
        uint32_t rank = (uint32_t)(runner->crew - simulation->crews);
        if (runner->worker == CE_NO_WORKER) {
            const Lane *lane =
                &source->lanes
                     .at[i < simulation->thread_count ? i
                                                      : source->lanes.count - (simulation->runner_count - i)];
            log_lane(simulation, lane->kind, lane->rank, "%s", lane->name->text);
        } else if (rank == 0) {
            log_lane(simulation, LANE_SPE, rank, "SPE %d", runner->worker);
        } else {
            log_lane(simulation, LANE_SPE, rank, "Rank %d, SPE %d", (int)rank, runner->worker);
        }
    }
}

void log_open(Simulation *simulation) {
    Trace *log = simulation->log;
    if (!log)
        return;
    const Trace *source = simulation->graph->trace;
    *log = (Trace){.backend = source->backend,
                   .workers = simulation->machine->workers * simulation->machine->ranks,
                   .cpus = simulation->machine->workers + simulation->machine->has_spare_core,
                   .command = source->command,
                   .declares = source->declares,
                   .has_forks = source->has_forks,
                   .terms = source->terms,
                   .tasks = source->tasks,
                   .edges = source->edges};
    char *machine = describe_machine(simulation->machine);
    log->simulated = name_for(log, machine);
    free(machine);
    log->policy = name_for(log, simulation->machine->policy->name);
    simulation->all_name = name_for(log, "all");
    simulation->window_name = name_for(log, "window");
    simulation->dma_wait_name = name_for(log, "dma wait");
    simulation->steal_name = name_for(log, "steal");
    simulation->transfer_names[UPLOAD] = name_for(log, "upload");
    simulation->transfer_names[DOWNLOAD] = name_for(log, "download");
    simulation->transfer_names[DIRECT_COPY] = name_for(log, "copy");
    add_lanes(simulation);
}

uint32_t log_slice(Simulation *simulation, Event event) {
    simulation->first_ns = event.start < simulation->first_ns ? event.start : simulation->first_ns;
    simulation->last_ns = event.end > simulation->last_ns ? event.end : simulation->last_ns;
    return simulation->log ? APPEND(simulation->log->events, event) : NONE;
}

uint32_t log_event(Simulation *simulation, const Runner *runner, Event event, int64_t start) {
    event.start = start;
    event.end = simulation->now;
    event.flight = 0;
    event.lane = lane_of(simulation, runner);
    return log_slice(simulation, event);
}

void replay_free_log(Trace *log) {
    log->command.at = NULL;
    log->tasks.at = NULL;
    log->edges.at = NULL;
    log->terms.at = NULL;
    trace_free(log);
}

char *describe_machine(const Machine *machine) {
    char *text;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));
    if (machine->speed == 1)
        fputs("cores as recorded", out);
    else
        fprintf(out, "cores at %g times the recorded speed", machine->speed);
    if (machine->has_spare_core)
        fputs(", one more for the program", out);
    if (machine->spawn_ns != AS_RECORDED)
        fprintf(out, ", %g ns a spawn", machine->spawn_ns);
    if (machine->overhead_ns > 0)
        fprintf(out, ", %g ns a job", machine->overhead_ns);
    if (machine->latency_ns != AS_RECORDED)
        fprintf(out, ", %g ns a transfer", machine->latency_ns);
    if (machine->bytes_per_ns != AS_RECORDED)
        fprintf(out, ", %g GB/s", machine->bytes_per_ns);
    if (machine->window)
        fprintf(out, ", a window of %d", machine->window);
    return allocated(fclose(out) == 0 ? text : NULL);
}
