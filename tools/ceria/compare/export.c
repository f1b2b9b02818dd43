/* The figures as CSV and JSON, under the same names. */
#include "allocate.h"
#include "figures.h"
#include "output/record.h"
#include "output/text.h"
#include "present.h"

#include <ceria/ceria.h>
#include <math.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1 };

typedef void RecordWriter(FILE *out, const Field *record);

static double or_none(double value) {
    return value > 0 ? value : NAN;
}

static void write_machine(FILE *out, const Machine *machine, RecordWriter *write) {
    write(out, (Field[]){{"ceria", .text = CE_VERSION},
                         {"system", .text = machine->system},
                         {"processor", .text = machine->processor},
                         {"simd_bits", .number = machine->simd_bits},
                         {"cores", .number = or_none(machine->cores)},
                         {"online_cpus", .number = machine->online_cpus},
                         {"allowed_cpus", .number = machine->allowed_cpus},
                         {"cpu_quota", .number = or_none(machine->quota)},
                         {"memory_bytes", .number = machine->memory_bytes},
                         {"numa_nodes", .number = machine->nodes},
                         {0}});
}

static void write_sample(FILE *out, const Sample *sample, RecordWriter *write) {
    Field record[MEASURES + 1] = {0};
    for (int measure = 0; measure < MEASURES; measure++)
        record[measure] = (Field){measure_keys[measure], .number = sample->of[measure]};
    write(out, record);
}

static void write_setting(FILE *out, const Experiment *experiment, const Setting *setting,
                          RecordWriter *write, const char *comma) {
    Figures figures = figures_of(experiment, setting);
    Verdict verdict = verdict_of(experiment, setting);
    write(out,
          (Field[]){{"backend", .text = setting->backend},
                    {"policy", .text = setting->policy ? setting->policy : setting->policy_name},
                    {"ranks", .number = or_none(setting->ranks)},
                    {"workers", .number = or_none(setting->workers)},
                    {"device", .text = setting->device},
                    {"result", .text = verdict_name(verdict)},
                    {"largest_difference", .number = verdict <= AGREES ? setting->largest_difference : NAN},
                    {"problem", .text = setting->problem.text},
                    {"timed_runs", .number = setting->sample_count},
                    {"speed_up", .number = figures.speed_up},
                    {"efficiency", .number = figures.efficiency},
                    {"least_work_ns", .number = figures.least_ns},
                    {"most_work_ns", .number = figures.most_ns},
                    {0}});
    fputs(comma, out);
    write_sample(out, &figures.median, write);
}

static void write_line(FILE *out, const Experiment *experiment, const Setting *setting, RecordWriter *write) {
    char *program = quoted_program(experiment);
    write_setting(out, experiment, setting, write, ",");
    putc(',', out);
    write(out, (Field[]){{"program", .text = program}, {0}});
    putc(',', out);
    write_machine(out, &experiment->machine, write);
    putc('\n', out);
    free(program);
}

void write_csv(FILE *out, const void *subject) {
    const Experiment *experiment = subject;
    write_line(out, experiment, experiment->settings, record_write_csv_keys);
    for (size_t i = 0; i < experiment->setting_count; i++)
        write_line(out, experiment, &experiment->settings[i], record_write_csv);
}

static void write_json_method(FILE *out, const Request *request) {
    fputs("  \"program\": [", out);
    for (char **word = request->program; *word; word++) {
        put_json(out, *word);
        fputs(word[1] ? ", " : "],\n  \"method\": {", out);
    }
    record_write_json(out, (Field[]){{"repeat", .number = request->repeats},
                                     {"warm_up", .number = request->warm_ups},
                                     {"result", request->result_path, NAN},
                                     {"as", .text = value_type_names[request->tolerance.type]},
                                     {"tolerance", .number = request->tolerance.absolute},
                                     {"relative", .number = request->tolerance.relative},
                                     {"ignore", request->ignored, NAN},
                                     {0}});
    fputs("},\n", out);
}

static void write_json_machine(FILE *out, const Machine *machine) {
    fputs("  \"machine\": {", out);
    write_machine(out, machine, record_write_json);
    fputs(", \"devices\": [", out);
    for (int i = 0; i < machine->device_count; i++) {
        fputs(i ? ", " : "", out);
        put_json(out, machine->devices[i].text);
    }
    fputs("]},\n", out);
}

static void write_json_setting(FILE *out, const Experiment *experiment, const Setting *setting) {
    fputs("    {", out);
    write_setting(out, experiment, setting, record_write_json, ", ");
    fputs(", \"runs\": [", out);
    for (int i = 0; i < setting->sample_count; i++) {
        fputs(i ? ",\n      {" : "\n      {", out);
        write_sample(out, &setting->samples[i], record_write_json);
        putc('}', out);
    }
    fputs("]}", out);
}

void write_json(FILE *out, const void *subject) {
    const Experiment *experiment = subject;
    fprintf(out, "{\n  \"version\": %d,\n", FORMAT_VERSION);
    write_json_method(out, &experiment->request);
    write_json_machine(out, &experiment->machine);
    fputs("  \"settings\": [\n", out);
    for (size_t i = 0; i < experiment->setting_count; i++) {
        write_json_setting(out, experiment, &experiment->settings[i]);
        fputs(i + 1 < experiment->setting_count ? ",\n" : "\n  ]\n}\n", out);
    }
}
