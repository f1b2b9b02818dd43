/* One comparison: what the user asked for, its settings, and what their runs measured. */
#ifndef CERIA_COMPARE_EXPERIMENT_H
#define CERIA_COMPARE_EXPERIMENT_H

#include "agreement.h"
#include "machine.h"

/* What one run measured. */
enum Measure {
    START_NS,
    WORK_NS,
    TOTAL_NS,
    PPE_TASKS,
    SPE_TASKS,
    GPU_TASKS,
    REMOTE_TASKS,
    UPLOAD_BYTES,
    DOWNLOAD_BYTES,
    DMA_GET_BYTES,
    DMA_PUT_BYTES,
    RANK_BYTES,
    MEASURES,
};
extern const char *const measure_keys[MEASURES];

typedef struct Sample {
    double of[MEASURES];
} Sample;

typedef struct Setting {
    const char *backend;
    const char *policy; /* as typed, or NULL for the environment's */
    int workers, ranks; /* 0 where the backend has none */

    char policy_name[MACHINE_TEXT], device[MACHINE_TEXT]; /* as the program reported them */
    Sample *samples;
    int sample_count; /* the timed runs */
    int checked, differing;
    bool has_failed; /* and is run no more */
    double largest_difference;
    Problem problem; /* the failure, or else the first difference */
} Setting;

typedef struct Request {
    char **program; /* with its arguments, ending in NULL */
    const char *backends, *workers, *policies, *ranks, *launcher;
    int repeats, warm_ups;
    double timeout_s;
    bool skips_check;
    const char *result_path; /* NULL for standard output */
    const char *ignored;     /* a pattern, or NULL */
    Tolerance tolerance;
    const char *csv_path, *json_path, *html_path, *svg_path;
    const char *plot; /* the name of the one for svg_path */
} Request;

/* The pieces of a text, ending in NULL. */
typedef struct Words {
    char *text, **word;
    size_t count;
} Words;

typedef struct Experiment {
    Request request;
    Machine machine;
    Words backends, policies, launcher;
    regex_t ignored;
    Setting *settings; /* the reference comes first */
    size_t setting_count;
    Bytes reference;  /* NULL until ppe has given a result */
    int interruption; /* the signal that ended it early, or 0 */
} Experiment;

/* Makes the settings from the request and the machine. A mistake in the request is a usage error. */
void plan_experiment(Experiment *experiment);
void free_experiment(Experiment *experiment);

void run_experiment(Experiment *experiment);

/* Such as "spe, 4 workers, fifo". */
typedef struct Label {
    char text[MACHINE_TEXT + 64];
} Label;
Label label_of(const Experiment *experiment, const Setting *setting);

/* The policy as the user knows it: a plug-in goes by its file's name. */
const char *policy_of(const Setting *setting);

#endif
