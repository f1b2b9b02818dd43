#include "commands.h"

#include "common/options.h"

#include <stdio.h>
#include <stdlib.h>

int info_main(int argc, char **argv) {
    parse_command_line(argc, argv, &(example_command){.summary = "Says which backends can start."}, NULL);
    for (const char *const *backend = ce_backends(); *backend; backend++) {
        TaskManager *tm;
        bool starts = ce_open(&tm, &(ce_options){.backend = *backend}) == CE_OK;
        printf("%-5s %s\n", *backend, starts ? "ready" : ce_error(NULL));
        ce_close(tm);
    }
    return EXIT_SUCCESS;
}
