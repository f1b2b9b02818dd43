/* The command line that every example shares: --backend, --workers and --help, plus the example's own
 * options. A mistake prints one line and exits with status 2. */
#ifndef EXAMPLE_COMMON_OPTIONS_H
#define EXAMPLE_COMMON_OPTIONS_H

#include <ceria/ceria.h>

/* One `--name VALUE`. Exactly one of the last four fields says where the value goes; what is there stays if
 * the option is absent. */
typedef struct example_option {
    const char *name;       /* without the dashes */
    const char *value_name; /* for --help, such as "N"; NULL for a flag */
    const char *help;
    double least, most;         /* the range of an integer or a real, ends included */
    const char *const *choices; /* if not NULL, the texts allowed, ending in NULL */
    bool *flag;
    int *integer;
    double *real;
    const char **text;
} example_option;

typedef struct example_command {
    const char *operands; /* for --help, such as "INPUT OUTPUT"; may be NULL */
    const char *summary;
    int least_operands, most_operands;
    const example_option *options; /* ends with an entry that has no name; may be NULL */
} example_command;

/* Parses the shared options into `runtime` and the command's own into their variables, and returns the
 * operands, ending in NULL. A program that opens no manager passes NULL for `runtime`. */
char **parse_command_line(int argc, char **argv, const example_command *command, ce_options *runtime);

/* Reports a mistake on the command line that only the example can see. */
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
