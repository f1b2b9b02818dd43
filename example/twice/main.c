#include "common/options.h"

#include <ceria/ceria.h>
#include <stdio.h>

CE_EXTERN_TASK(twice);

enum { COUNT = 1000000 };
static float in[COUNT], out[COUNT];

int main(int argc, char **argv) {
    ce_options options = {0};
    parse_command_line(argc, argv, &(example_command){.summary = "Doubles a million numbers."}, &options);
    for (int i = 0; i < COUNT; i++)
        in[i] = (float)i;

    TaskManager *tm;
    ce_status status = ce_open(&tm, &options);
    if (status == CE_OK) {
        HTask t = ce_create_task(tm, CE_TASK(twice));
        ce_set_input(t, 0, in, sizeof in);
        ce_set_output(t, 0, out, sizeof out);
        ce_slice_input(t, 0, ce_elements(sizeof(float))); /* index x gets element x */
        ce_slice_output(t, 0, ce_elements(sizeof(float)));
        ce_iterate(t, COUNT, 1, 1);
        status = ce_wait_all(tm);
    }
    if (status != CE_OK) {
        fprintf(stderr, "twice: %s\n", ce_error(tm));
        ce_close(tm);
        return 1;
    }

    int right = 0;
    for (int i = 0; i < COUNT; i++)
        right += out[i] == 2 * in[i];
    printf("%d of %d numbers doubled\n", right, COUNT);
    if (ce_close(tm) != CE_OK) { /* it writes the trace, if one is asked for */
        fprintf(stderr, "twice: %s\n", ce_error(NULL));
        return 1;
    }
    return right != COUNT;
}
