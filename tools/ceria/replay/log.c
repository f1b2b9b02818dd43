#include "simulation.h"

#include <string.h>

static const Name *name_for(Trace *log, const char *text) {
    return trace_name(log, text, strlen(text));
}

static void add_lane(Trace *log, Lane lane) {
    lane.tid = log->lanes.count + 1;
    APPEND(log->lanes, lane);
}

static void add_lanes(const Simulation *simulation, Trace *log) {
    const Trace *source = simulation->graph->trace;
    for (uint32_t i = 0; i < simulation->thread_count; i++)
        add_lane(log, source->lanes.at[i]);
    for (int worker = 0; worker < simulation->machine->workers; worker++) {
        char name[32];
        snprintf(name, sizeof name, "SPE %d", worker);
        add_lane(log, (Lane){.name = name_for(log, name), .kind = LANE_SPE});
    }
    for (uint32_t i = simulation->first_recorded_device; i < source->lanes.count; i++)
        add_lane(log, source->lanes.at[i]);
}

void log_open(Simulation *simulation) {
    Trace *log = simulation->log;
    if (!log)
        return;
    const Trace *source = simulation->graph->trace;
    *log = (Trace){.backend = source->backend,
                   .workers = simulation->machine->workers,
                   .command = source->command,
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
    add_lanes(simulation, log);
}

uint32_t log_event(Simulation *simulation, const Runner *runner, Event event, int64_t start) {
    simulation->first_ns = start < simulation->first_ns ? start : simulation->first_ns;
    simulation->last_ns = simulation->now;
    if (!simulation->log)
        return NONE;
    event.start = start;
    event.end = simulation->now;
    event.flight = 0;
    event.lane = lane_of(simulation, runner);
    return APPEND(simulation->log->events, event);
}

void replay_free_log(Trace *log) {
    log->command.at = NULL;
    log->tasks.at = NULL;
    log->edges.at = NULL;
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
