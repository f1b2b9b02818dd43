/* The control groups' files, the environment, and an example's command line. */
#include "parsers.h"

#include "common/options.h"
#include "core/api/settings.h"
#include "os/cpu.h"
#include "tuning.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>

/* The groups, the mounts, then the contents of each file of numbers in turn. */
static char *files;
static bool serves_files;

MOCK(FILE *, fopen, const char *path, const char *mode) {
    if (!serves_files)
        return REAL(fopen)(path, mode);
    char *contents = next_field(&files);
    return *contents ? fmemopen(contents, strlen(contents), "r") : NULL;
}

void fuzz_quota(char *text) {
    files = text;
    serves_files = true;
    double quota = cpu_quota();
    serves_files = false;
    assert(quota >= 0 && isfinite(quota));
}

/* A policy's name may be a file to load, so it is left out. */
const char *const *ce_policies(void) {
    static const char *const names[] = {"steal", NULL};
    return names;
}

ce_status ce_find_policy(const char *name, const ce_policy **policy) {
    return CE_OK;
}

/* The real backends would bring the whole runtime along. */
const char *const *ce_backends(void) {
    static const char *const names[] = {"ppe", NULL};
    return names;
}

const struct backend *backend_named(const char *name) {
    static const struct backend backend;
    return &backend;
}

static char *variables;
static bool serves_variables;

MOCK(char *, getenv, const char *name) {
    return serves_variables ? next_field(&variables) : REAL(getenv)(name);
}

void fuzz_settings(char *text) {
    struct settings settings = {0};
    struct machine machine = {.sharers = 1};
    ce_options options = {0};
    variables = text;
    files = NULL;
    serves_files = serves_variables = true;
    ce_status status = settings_resolve(&settings, &machine, &options);
    serves_files = serves_variables = false;
    if (status != CE_OK) {
        assert(status == CE_ERR_USAGE && strstr(ce_error(NULL), "CERIA_"));
        return;
    }
    assert(options.workers >= 1 && options.workers <= MAX_WORKERS && settings.cpus >= 1);
    assert(options.store_kib >= MIN_STORE_KIB && options.store_kib <= MAX_STORE_KIB);
    assert(machine.simd_bits >= 128 && machine.simd_bits <= 512);
    assert(options.seed >= 0 && options.device_mib >= 0);
}

static jmp_buf on_exit_call;
static bool catches_exit;

MOCK(void, exit, int status) {
    if (!catches_exit)
        REAL(exit)(status);
    assert(status == 0 || status == 2);
    longjmp(on_exit_call, 1);
}

void fuzz_options(char *text) {
    enum { MOST_WORDS = 16 };
    static const char *const choices[] = {"plain", "tuned", NULL};
    char *words[MOST_WORDS + 1] = {program_invocation_short_name};
    int count = 1, size = 1;
    while (text && count < MOST_WORDS)
        words[count++] = next_field(&text);
    double cutoff = 0;
    bool is_quiet = false;
    const char *stages = choices[0];
    const example_option options[] = {{"size", "N", "", 1, INT32_MAX, .integer = &size},
                                      {"cutoff", "X", "", 0, 1, .real = &cutoff},
                                      {"stages", "S", "", .choices = choices, .text = &stages},
                                      {"quiet", NULL, "", .flag = &is_quiet},
                                      {0}};
    optind = 0;
    catches_exit = true;
    if (setjmp(on_exit_call) == 0) {
        char **operands = parse_command_line(
            count, words, &(example_command){"FILE [FILE]", "", 1, 2, options}, &(ce_options){0});
        assert(operands[0] && (!operands[1] || !operands[2]) && size >= 1 && cutoff >= 0 && cutoff <= 1);
        assert(strcmp(stages, choices[0]) == 0 || strcmp(stages, choices[1]) == 0);
    }
    catches_exit = false;
}
