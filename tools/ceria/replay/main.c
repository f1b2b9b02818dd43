#include "commands.h"
#include "study.h"

#include "common/options.h"
#include "common/timing.h"
#include "output/document.h"
#include "policy/holders.h"

#include <err.h>
#include <limits.h>
#include <string.h>

enum { PAGE, PLOTS, CSV, LOG, OUTPUTS };

/* The Cell Broadband Engine's published figures. */
enum { CELL_SPES = 8, CELL_LATENCY_NS = 100 };
#define CELL_GB_PER_S 25.6

typedef struct Request {
    const char *trace, *outputs[OUTPUTS];
    const char *workers, *policies, *preset;
    bool shows_progress;
    Machine machine;
} Request;

static Request parse_request(int argc, char **argv) {
    static const char *const presets[] = {"cell", NULL};
    const double second = 1e9;
    Request request = {
        .machine = {
            .speed = 1, .spawn_ns = AS_RECORDED, .latency_ns = AS_RECORDED, .bytes_per_ns = AS_RECORDED}};
    Machine *machine = &request.machine;
    const example_option options[] = {
        {"workers", "N,...", "from 1 to 4096 (default: as recorded)", .text = &request.workers},
        {"policies", "P,...", "names or shared objects (default: the runtime's)", .text = &request.policies},
        {"machine", "NAME", "start from a preset", .choices = presets, .text = &request.preset},
        {"speed", "X", "of a core, relative to the recorded one", 1e-6, 1e6, .real = &machine->speed},
        {"latency", "NS", "of a transfer", 0, second, .real = &machine->latency_ns},
        {"bandwidth", "GB/S", "of the memory that DMA shares, and of each link", 1e-6, 1e9,
         .real = &machine->bytes_per_ns},
        {"spawn", "NS", "the cost of a spawn, in place of the recorded one", 0, second,
         .real = &machine->spawn_ns},
        {"overhead", "NS", "a worker's cost for each job", 0, second, .real = &machine->overhead_ns},
        {"spare-core", NULL, "give the program's thread a core of its own", .flag = &machine->has_spare_core},
        {"window", "N", "pending tasks that hold the program back", 1, INT_MAX, .integer = &machine->window},
        {"seed", "S", "for the policy", 0, INT_MAX, .integer = &machine->seed},
        {"progress", NULL, "say how long each replay took", .flag = &request.shows_progress},
        {"output", "FILE", "write the trace of a single replay", .text = &request.outputs[LOG]},
        {"html", "FILE", "write a page with the plots and the table", .text = &request.outputs[PAGE]},
        {"svg", "FILE", "write the plots alone", .text = &request.outputs[PLOTS]},
        {"csv", "FILE", "write the table", .text = &request.outputs[CSV]},
        {0}};
    const example_command command = {"TRACE", "Simulates a trace's graph on another machine.", 1, 1, options};
    request.trace = *parse_command_line(argc, argv, &command, NULL);
    return request;
}

static void apply_cell_preset(Machine *machine) {
    machine->workers = CELL_SPES;
    machine->has_spare_core = true;
    machine->latency_ns = machine->latency_ns == AS_RECORDED ? CELL_LATENCY_NS : machine->latency_ns;
    machine->bytes_per_ns = machine->bytes_per_ns == AS_RECORDED ? CELL_GB_PER_S : machine->bytes_per_ns;
}

static void add_workers(Study *study, const char *text) {
    char *end;
    long workers = strtol(text, &end, 10);
    if (end == text || *end || workers < 1 || workers > MAX_REPLAY_WORKERS)
        usage_error("--workers takes whole numbers from 1 to %d, not '%s'", MAX_REPLAY_WORKERS, text);
    APPEND(study->workers, (int)workers);
}

static void add_policy(Study *study, const char *name) {
    const ce_policy *policy;
    if (ce_find_policy(name, &policy) != CE_OK)
        usage_error("%s", ce_error(NULL));
    APPEND(study->policies, policy);
}

static void add_each(Study *study, const char *list, void (*add)(Study *, const char *)) {
    char *copy = new_text("%s", list);
    for (char *rest = copy; rest;)
        add(study, strsep(&rest, ","));
    free(copy);
}

static int compare_workers(const void *a, const void *b) {
    return ORDER(*(const int *)a, *(const int *)b);
}

static void plan(Study *study, const Request *request) {
    study->machine = request->machine;
    if (request->preset)
        apply_cell_preset(&study->machine);
    if (request->workers)
        add_each(study, request->workers, add_workers);
    SORT(study->workers, compare_workers);
    add_each(study, request->policies ? request->policies : ce_policies()[0], add_policy);
    if (request->outputs[LOG] && (study->workers.count > 1 || study->policies.count > 1))
        usage_error("--output takes the trace of one replay: give one number of workers and one policy");
}

static int default_workers(const Study *study) {
    int workers = study->machine.workers ? study->machine.workers : study->run->trace.workers;
    return workers < 1 ? 1 : workers > MAX_REPLAY_WORKERS ? MAX_REPLAY_WORKERS : workers;
}

static bool has_transfers(const Trace *trace) {
    FOR_EACH (event, trace->events)
        if (event->category == EVENT_DMA || event->category == EVENT_TRANSFER)
            return true;
    return false;
}

static void write_log(FILE *out, const void *log) {
    trace_write(out, log);
}

static bool predict(Study *study, const Machine *machine, const Request *request) {
    Problem problem;
    Prediction prediction;
    Trace log = {0};
    double start_ms = now_ms();
    bool is_done =
        replay(&study->run->graph, machine, &prediction, request->outputs[LOG] ? &log : NULL, &problem) ||
        complain_of(request->trace, &problem);
    if (is_done && request->shows_progress)
        warnx("%s on %d workers took %.2f s", machine->policy->name, machine->workers,
              (now_ms() - start_ms) / 1000);
    is_done = is_done && save_document(request->outputs[LOG], write_log, &log);
    replay_free_log(&log);
    APPEND(study->predictions, prediction);
    return is_done;
}

static bool carry_out(Study *study, const Request *request) {
    if (study->workers.count == 0)
        APPEND(study->workers, default_workers(study));
    if (models_transfers(&study->machine) && !has_transfers(&study->run->trace))
        warnx("%s: latency and bandwidth change nothing, since it has no DMA and no transfers",
              request->trace);
    Machine machine = study->machine;
    FOR_EACH (policy, study->policies) {
        FOR_EACH (workers, study->workers) {
            machine.policy = *policy;
            machine.workers = *workers;
            if (!predict(study, &machine, request))
                return false;
        }
    }
    study_print(stdout, study);
    fflush(stdout); /* an output may be the same pipe */
    return save_document(request->outputs[PAGE], study_write_page, study) &&
           save_document(request->outputs[PLOTS], study_write_plots, study) &&
           save_document(request->outputs[CSV], study_write_csv, study);
}

int replay_main(int argc, char **argv) {
    Request request = parse_request(argc, argv);
    Run run = {0};
    Study study = {.run = &run};
    plan(&study, &request);
    bool is_done = can_save_beside(request.trace, request.outputs, OUTPUTS) &&
                   run_load(&run, request.trace) && carry_out(&study, &request);
    run_free(&run);
    free(study.policies.at);
    free(study.workers.at);
    free(study.predictions.at);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
