/* Starts the runtimes' programs, which lie in ../bench/ from this one. */
#include "driver.h"

#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORDS = 32 };

const char *const runtime_names[RUNTIME_COUNT] = {"ceria",  "libgomp",  "libomp", "onetbb",
                                                  "starpu", "taskflow", "mpi",    "serial"};

typedef struct command {
    runtime_id runtime;
    char arguments[LINE_BYTES], environment[LINE_BYTES]; /* words, separated by spaces */
    int cores;
    unsigned timeout_seconds; /* 0 for none */
} command;

static char *program_path(runtime_id runtime) {
    static char path[PATH_MAX + LINE_BYTES];
    char self[PATH_MAX];
    require(realpath("/proc/self/exe", self) != NULL, "cannot find this program's folder");
    snprintf(path, sizeof path, "%s/../bench/%s", dirname(self), runtime_names[runtime]);
    return path;
}

bool is_present(runtime_id runtime) {
    return access(program_path(runtime), X_OK) == 0;
}

static _Noreturn void become(command *c, int output) {
    char *words[MOST_WORDS] = {program_path(c->runtime)};
    int count = 1;
    for (char *word = strtok(c->arguments, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    for (char *word = strtok(c->environment, " "); word; word = strtok(NULL, " "))
        putenv(word);
    dup2(output, STDOUT_FILENO);
    confine_thread(0, c->cores);
    alarm(c->timeout_seconds); /* it outlives the exec */
    execv(words[0], words);
    perror(words[0]);
    _exit(EXIT_FAILURE);
}

/* Runs the command to its end, and keeps the first `*count` lines of its output, or as many as it has. */
static outcome run(command *c, char (*lines)[LINE_BYTES], int *count) {
    int ends[2];
    require(pipe(ends) == 0, "cannot make a pipe");
    fflush(NULL);
    pid_t child = fork();
    require(child >= 0, "cannot start a process");
    if (child == 0)
        become(c, ends[1]);
    close(ends[1]);

    FILE *output = fdopen(ends[0], "r");
    require(output != NULL, "out of memory");
    int found = 0, status;
    for (; found < *count && fgets(lines[found], LINE_BYTES, output); found++)
        lines[found][strcspn(lines[found], "\n")] = '\0';
    *count = found;
    waitpid(child, &status, 0);
    fclose(output);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        return TIMED_OUT;
    if (WIFEXITED(status) && WEXITSTATUS(status) == UNSUPPORTED_STATUS)
        return UNSUPPORTED;
    return status == 0 ? MEASURED : FAILED;
}

int list_variants(const entry *e, char variants[MOST_VARIANTS][LINE_BYTES]) {
    command c = {.runtime = e->runtime, .cores = 1};
    snprintf(c.arguments, sizeof c.arguments, "%s", e->what->name);
    int count = MOST_VARIANTS;
    require(run(&c, variants, &count) == MEASURED, "a runtime's program does not start");
    return count;
}

int workers_of(const bench_case *what, const run_plan *plan) {
    return what->workers ? what->workers : plan->cores;
}

outcome measure_once(const entry *e, const variant *how, const run_plan *plan, measurement *result) {
    const bench_case *what = e->what;
    command c = {.runtime = e->runtime,
                 .cores = what->cores && what->cores < plan->cores ? what->cores : plan->cores,
                 .timeout_seconds = (unsigned)(plan->timeout_seconds + 10 * plan->seconds)};
    int form_length = (int)strcspn(how->words, " ");
    snprintf(c.environment, sizeof c.environment, "%s %s", how->words + form_length,
             what->setting ? what->setting : "");
    snprintf(c.arguments, sizeof c.arguments, "%s %.*s %d %d %d %d %g %g", what->name, form_length,
             how->words, workers_of(what, plan), how->threads, plan->shrink, plan->simd_bits, plan->seconds,
             plan->seconds_per_unit);

    char line[LINE_BYTES] = "", *rest;
    outcome state = run(&c, &line, &(int){1});
    result->figure = strtod(line, &rest);
    result->sharers = (int)strtol(rest, NULL, 10);
    *rest = '\0';
    if (plan->is_verbose || state == FAILED)
        fprintf(stderr, "%-27s %-8s %9s %-7s %3d threads, %s\n", what->name, runtime_names[e->runtime],
                state == MEASURED ? line : outcome_words[state], unit_of(what), how->threads, how->words);
    return state;
}
