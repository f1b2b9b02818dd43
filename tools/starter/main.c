/* The host side of a first project, in the C that is also C++. CERIA_BACKEND chooses where its task runs. */
#include <ceria/ceria.h>
#include <stdio.h>

CE_EXTERN_TASK(root);

enum { COUNT = 4 };

int main(void) {
    TaskManager *tm;
    if (ce_open(&tm, NULL) != CE_OK) {
        fprintf(stderr, "roots: %s\n", ce_error(NULL));
        return 1;
    }

    float in[COUNT] = {1, 4, 9, 16}, out[COUNT] = {0};
    HTask t = ce_create_task(tm, CE_TASK(root));
    ce_set_input(t, 0, in, sizeof in);
    ce_set_output(t, 0, out, sizeof out);
    ce_slice_input(t, 0, ce_elements(sizeof(float))); /* index x gets element x */
    ce_slice_output(t, 0, ce_elements(sizeof(float)));
    ce_iterate(t, COUNT, 1, 1);

    ce_status status = ce_wait_all(tm);
    if (status == CE_OK)
        printf("%.4g %.4g %.4g %.4g\n", out[0], out[1], out[2], out[3]);
    else
        fprintf(stderr, "roots: %s\n", ce_error(tm));
    return ce_close(tm) != CE_OK || status != CE_OK;
}
