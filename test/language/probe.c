/* Usage: probe ppe|gpu LIBRARY... Prints the number that each library's task `probe` gives on the PPE or the
 * GPU, or its error, on one line. */
#include <ceria/ceria.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_result(TaskManager *tm, const ce_definition *definition, int where) {
    int64_t result = -1;
    HTask t = ce_create_task(tm, definition);
    ce_set_output(t, 0, &result, sizeof result);
    ce_set_cpu(t, where);
    ce_spawn(t);
    if (ce_wait_all(tm) == CE_OK)
        printf("%" PRId64, result);
    else
        for (const char *at = ce_error(tm); *at; at++)
            putchar(*at == '\n' ? ' ' : *at);
    putchar('\n');
}

int main(int argc, char **argv) {
    TaskManager *tm = NULL;
    if (argc < 2 || ce_open(&tm, &(ce_options){.backend = argv[1]}) != CE_OK)
        return 2;
    for (int i = 2; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        const ce_definition *definition = library ? dlsym(library, "ce_task_probe") : NULL;
        if (definition)
            print_result(tm, definition, strcmp(argv[1], "gpu") == 0 ? CE_GPU(0) : CE_PPE);
        else
            puts(dlerror());
    }
    return ce_close(tm) != CE_OK;
}
