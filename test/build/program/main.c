/* A program from outside the project: prints its backend and four square roots. */
#include <ceria/ceria.h>
#include <stdio.h>

CE_EXTERN_TASK(root);

int main(void) {
    float in[4] = {1, 4, 9, 16}, out[4] = {0};
    TaskManager *tm;
    if (ce_open(&tm, NULL) != CE_OK) {
        fprintf(stderr, "%s\n", ce_error(NULL));
        return 1;
    }
    HTask t = ce_create_task(tm, CE_TASK(root));
    ce_set_input(t, 0, in, sizeof in);
    ce_set_output(t, 0, out, sizeof out);
    ce_iterate(t, 4, 1, 1);
    if (ce_wait_all(tm) != CE_OK)
        fprintf(stderr, "%s\n", ce_error(tm));
    printf("%s: %.4g %.4g %.4g %.4g\n", ce_get_info(tm).backend, out[0], out[1], out[2], out[3]);
    return ce_close(tm) != CE_OK;
}
