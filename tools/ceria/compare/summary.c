#include "summary.h"

#include <ceria/policy.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <yajl/yajl_tree.h>

enum { SUMMARY_VERSION = 1 };

static double number_in(yajl_val summary, const char *key) {
    yajl_val value = yajl_tree_get(summary, (const char *[]){key, NULL}, yajl_t_number);
    return value ? YAJL_GET_DOUBLE(value) : 0;
}

static const char *text_in(yajl_val summary, const char *key) {
    yajl_val value = yajl_tree_get(summary, (const char *[]){key, NULL}, yajl_t_string);
    return value ? value->u.string : "";
}

/* A plug-in goes by the name in its table, not its file's. */
static bool is_built_in(const char *policy) {
    for (const char *const *name = ce_policies(); *name; name++)
        if (strcmp(*name, policy) == 0)
            return true;
    return false;
}

/* A program's own options outrank the environment, and its times would then go under a wrong name. */
static bool took_setting(yajl_val summary, const Setting *setting, Problem *problem) {
    const char *backend = text_in(summary, "backend"), *policy = text_in(summary, "policy");
    int spes = (int)number_in(summary, "spes"), ranks = (int)number_in(summary, "ranks");
    if (number_in(summary, "version") != SUMMARY_VERSION)
        return fail(problem, "its statistics are cut short, or come from another version of Ceria");
    if (strcmp(backend, setting->backend) != 0)
        return fail(problem, "it chose the backend %s itself; leave that to CERIA_BACKEND", backend);
    if (setting->ranks && ranks != setting->ranks)
        return fail(problem, "its job had %d rank%s; the launcher must be of the MPI that it is built with",
                    ranks, ranks == 1 ? "" : "s");
    if (setting->workers && spes != setting->workers)
        return fail(problem, "it chose %d workers itself; leave that to CERIA_WORKERS", spes);
    if (setting->policy && is_built_in(setting->policy) && strcmp(policy, setting->policy) != 0)
        return fail(problem, "it chose the policy %s itself; leave that to CERIA_POLICY", policy);
    return true;
}

/* Kernels are built when their first task runs, but that is start-up. */
static void add_summary(yajl_val summary, Sample *sample) {
    double work = number_in(summary, "work_ns");
    double build = fmin(number_in(summary, "build_ns"), work);
    sample->of[START_NS] += number_in(summary, "open_ns") + build;
    sample->of[WORK_NS] += work - build;
    for (int measure = PPE_TASKS; measure < MEASURES; measure++)
        sample->of[measure] += number_in(summary, measure_keys[measure]);
}

bool read_summaries(char *text, Setting *setting, Sample *sample) {
    Problem problem = {"it left no statistics: it must open a Ceria manager, and call ce_close"};
    bool is_found = false;
    for (char *line; (line = strtok_r(NULL, "\n", &text));) {
        yajl_val summary = yajl_tree_parse(line, NULL, 0);
        if (took_setting(summary, setting, &problem)) {
            is_found = true;
            add_summary(summary, sample);
            snprintf(setting->policy_name, sizeof setting->policy_name, "%s", text_in(summary, "policy"));
            snprintf(setting->device, sizeof setting->device, "%s", text_in(summary, "device"));
        }
        yajl_tree_free(summary);
    }
    return is_found || fail(&setting->problem, "%s", problem.text);
}
