#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_OPTIONS = 32,
    FIRST_OPTION_CODE = UCHAR_MAX + 1, /* getopt_long's own codes are characters */
    USAGE_STATUS = 2,
    HELP_COLUMN = 24,
};

typedef struct option_table {
    int count;
    example_option options[MOST_OPTIONS];
    struct option for_getopt[MOST_OPTIONS + 1];
} option_table;

static _Noreturn void end_usage_error(void) {
    fprintf(stderr, " (see --help)\n");
    exit(USAGE_STATUS);
}

void usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    end_usage_error();
}

static void print_choices(FILE *stream, const char *const *choices) {
    for (int i = 0; choices[i]; i++)
        fprintf(stream, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
}

static _Noreturn void print_help(const example_command *command, const option_table *table) {
    printf("Usage: %s [OPTION...] %s\n%s\n\n", program_invocation_short_name,
           command->operands ? command->operands : "", command->summary);
    for (const example_option *option = table->options; option < table->options + table->count; option++) {
        int width = printf("  --%s %s", option->name, option->value_name ? option->value_name : "");
        printf("%*s %s", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", option->help);
        if (option->choices) {
            printf(": ");
            print_choices(stdout, option->choices);
        }
        printf("\n");
    }
    exit(EXIT_SUCCESS);
}

static double parse_number(const example_option *option, const char *text) {
    char *end;
    double value = option->integer ? (double)strtoll(text, &end, 10) : strtod(text, &end);
    bool is_in_range = value >= option->least && value <= option->most; /* false for a NaN */
    if (end == text || *end != '\0' || !is_in_range)
        usage_error("--%s takes a %s from %.10g to %.10g, not '%s'", option->name,
                    option->integer ? "whole number" : "number", option->least, option->most, text);
    return value;
}

static void check_choice(const example_option *option, const char *text) {
    for (const char *const *choice = option->choices; *choice; choice++)
        if (strcmp(*choice, text) == 0)
            return;
    fprintf(stderr, "%s: --%s takes ", program_invocation_short_name, option->name);
    print_choices(stderr, option->choices);
    fprintf(stderr, ", not '%s'", text);
    end_usage_error();
}

static void store_value(const example_option *option, const char *text) {
    if (option->choices)
        check_choice(option, text);
    if (option->flag)
        *option->flag = true;
    else if (option->integer)
        *option->integer = (int)parse_number(option, text);
    else if (option->real)
        *option->real = parse_number(option, text);
    else
        *option->text = text;
}

static void add_option(option_table *table, example_option option) {
    if (table->count == MOST_OPTIONS)
        usage_error("this program defines more than %d options", MOST_OPTIONS);
    table->options[table->count] = option;
    table->for_getopt[table->count] = (struct option){
        option.name, option.flag ? no_argument : required_argument, NULL, FIRST_OPTION_CODE + table->count};
    table->count++;
}

static void add_runtime_options(option_table *table, ce_options *runtime) {
    add_option(table, (example_option){"backend", "NAME", "where tasks run, by default the first of",
                                       .choices = ce_backends(), .text = &runtime->backend});
    add_option(table, (example_option){"workers", "N", "SPE threads (default: one a CPU; 6 on cell)",
                                       .least = 1, .most = INT_MAX, .integer = &runtime->workers});
}

static void read_options(int argc, char **argv, const option_table *table) {
    for (int code; (code = getopt_long(argc, argv, "", table->for_getopt, NULL)) != -1;) {
        if (code < FIRST_OPTION_CODE)
            exit(USAGE_STATUS); /* getopt_long has named the mistake */
        store_value(&table->options[code - FIRST_OPTION_CODE], optarg);
    }
}

char **parse_command_line(int argc, char **argv, const example_command *command, ce_options *runtime) {
    option_table table = {0};
    bool wants_help = false;
    for (const example_option *option = command->options; option && option->name; option++)
        add_option(&table, *option);
    if (runtime)
        add_runtime_options(&table, runtime);
    add_option(&table, (example_option){"help", NULL, "show this text", .flag = &wants_help});

    read_options(argc, argv, &table);
    if (wants_help)
        print_help(command, &table);
    if (argc - optind < command->least_operands)
        usage_error("expected %s", command->operands);
    if (argc - optind > command->most_operands)
        usage_error("unexpected operand '%s'", argv[optind + command->most_operands]);
    return argv + optind;
}
