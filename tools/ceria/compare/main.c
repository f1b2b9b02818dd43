/* ceria compare: runs a program under many settings, and compares its times and results. */
#include "commands.h"

#include "allocate.h"
#include "common/options.h"
#include "drawings.h"
#include "figures.h"
#include "output/document.h"
#include "output/text.h"
#include "present.h"

#include <err.h>
#include <float.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ROUNDS = 10000, SIGNAL_STATUS = 128 };

static Request parse_request(int argc, char **argv) {
    Request request = {
        .repeats = 5, .warm_ups = 1, .launcher = "mpirun --bind-to none", .plot = drawing_names[RANKING]};
    const char *type = value_type_names[0];
    const example_option options[] = {
        {"backends", "LIST", "beside ppe, with commas (default: all but mpi)", .text = &request.backends},
        {"workers", "LIST", "SPE threads (default: 1,2,4... up to the CPUs; 1 a rank)",
         .text = &request.workers},
        {"policies", "LIST", "names, or paths of plug-ins", .text = &request.policies},
        {"ranks", "LIST", "also run on mpi with this many ranks", .text = &request.ranks},
        {"launcher", "COMMAND", "starts ranks, given -n N (default: mpirun --bind-to none)",
         .text = &request.launcher},
        {"repeat", "N", "timed rounds (default: 5)", 1, MOST_ROUNDS, .integer = &request.repeats},
        {"warm-up", "N", "untimed rounds before them (default: 1)", 0, MOST_ROUNDS,
         .integer = &request.warm_ups},
        {"timeout", "SECONDS", "when a run counts as failed (default: 0, never)", 0, INT_MAX,
         .real = &request.timeout_s},
        {"result", "FILE", "check this file, in place of standard output", .text = &request.result_path},
        {"tolerance", "T", "how far a number may be from ppe's", 0, DBL_MAX,
         .real = &request.tolerance.absolute},
        {"relative", "R", "and further, as a share of ppe's", 0, DBL_MAX,
         .real = &request.tolerance.relative},
        {"as", "TYPE", "how to read numbers, by default the first of", .choices = value_type_names,
         .text = &type},
        {"ignore", "REGEX", "leave out the text that matches, such as a time", .text = &request.ignored},
        {"no-check", NULL, "compare times alone", .flag = &request.skips_check},
        {"csv", "FILE", "write a row for each setting", .text = &request.csv_path},
        {"json", "FILE", "write the same, with every run", .text = &request.json_path},
        {"html", "FILE", "write a page with plots", .text = &request.html_path},
        {"svg", "FILE", "write one plot; into a folder, all of them", .text = &request.svg_path},
        {"plot", "NAME", "the plot for that file, by default the first of", .choices = drawing_names,
         .text = &request.plot},
        {0},
    };
    const example_command command = {
        "-- PROGRAM [ARGUMENT...]",
        "Times a Ceria program under many settings, and checks its results against ppe's.", 1, INT_MAX,
        options};
    request.program = parse_command_line(argc, argv, &command, NULL);
    while (strcmp(value_type_names[request.tolerance.type], type) != 0)
        request.tolerance.type++;
    return request;
}

/* Otherwise an option of the program's, such as --repeat, could be taken for one of these. */
static void require_separator(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--") == 0 || strcmp(argv[i], "--help") == 0)
            return;
    usage_error("expected -- PROGRAM [ARGUMENT...]");
}

/* Where --svg puts the plot, for free(); or NULL. */
static char *path_of(const Request *request, Drawing drawing) {
    struct stat status;
    if (!request->svg_path)
        return NULL;
    if (stat(request->svg_path, &status) == 0 && S_ISDIR(status.st_mode))
        return new_text("%s/%s.svg", request->svg_path, drawing_names[drawing]);
    return strcmp(request->plot, drawing_names[drawing]) == 0 ? new_text("%s", request->svg_path) : NULL;
}

static bool can_save_drawings(const Request *request) {
    bool can_save = true;
    for (Drawing drawing = 0; drawing < DRAWINGS && can_save; drawing++) {
        char *path = path_of(request, drawing);
        can_save = can_save_document(path);
        free(path);
    }
    return can_save;
}

/* A folder gets those that there are, but a file must get its own. */
static bool save_drawings(const Experiment *experiment) {
    bool is_saved = true;
    for (Drawing drawing = 0; drawing < DRAWINGS; drawing++) {
        char *path = path_of(&experiment->request, drawing);
        if (path && can_draw(experiment, drawing)) {
            is_saved &= save_document(path, drawing_writers[drawing], experiment);
        } else if (path) {
            warnx("%s is not written: no setting has the figures for it", path);
            is_saved &= strcmp(path, experiment->request.svg_path) != 0;
        }
        free(path);
    }
    return is_saved;
}

static void check_paths(const Request *request) {
    const char *const paths[] = {request->csv_path, request->json_path, request->html_path, request->svg_path,
                                 request->result_path};
    enum { PATHS = sizeof paths / sizeof *paths };
    for (size_t i = 0; i < PATHS; i++)
        for (size_t j = 0; j < i; j++)
            if (paths[i] && paths[j] && strcmp(paths[i], paths[j]) == 0)
                usage_error("two options name the file '%s'", paths[i]);
    if (!can_save_document(request->csv_path) || !can_save_document(request->json_path) ||
        !can_save_document(request->html_path) || !can_save_drawings(request))
        exit(EXIT_FAILURE);
}

static void warn_of_piped_input(void) {
    struct stat status;
    if (fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode))
        warnx("the runs get no input from a pipe; to give each the same, use < FILE");
}

static void print_note(FILE *out, const char *note, bool is_bad) {
    put_plain(out, note);
    putc('\n', out);
}

static bool save_documents(Experiment *experiment) {
    const Request *request = &experiment->request;
    if (request->json_path || request->html_path)
        describe_devices(&experiment->machine);
    bool is_saved = save_document(request->csv_path, write_csv, experiment);
    is_saved &= save_document(request->json_path, write_json, experiment);
    is_saved &= save_drawings(experiment);
    return save_document(request->html_path, write_page, experiment) && is_saved;
}

static int conclude(Experiment *experiment) {
    char *conclusion = conclusion_of(experiment);
    puts(conclusion);
    free(conclusion);
    show_table(stdout, experiment, table_print);
    show_notes(stdout, experiment, print_note);
    fflush(stdout);
    if (experiment->interruption) {
        warnx("interrupted: the table shows the runs so far, and no file is written");
        return SIGNAL_STATUS + experiment->interruption;
    }
    bool is_good = save_documents(experiment);
    for (size_t i = 0; i < experiment->setting_count; i++)
        is_good &= verdict_of(experiment, &experiment->settings[i]) < DIFFERS;
    return is_good ? EXIT_SUCCESS : EXIT_FAILURE;
}

int compare_main(int argc, char **argv) {
    static Experiment experiment; /* what it holds stays reachable if a usage error ends the program */
    require_separator(argc, argv);
    experiment.request = parse_request(argc, argv);
    check_paths(&experiment.request);
    describe_host(&experiment.machine);
    plan_experiment(&experiment);
    warn_of_piped_input();
    run_experiment(&experiment);
    int status = conclude(&experiment);
    free_experiment(&experiment);
    return status;
}
