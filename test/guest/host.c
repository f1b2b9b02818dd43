/* Prints what the tasks of libraries write. Each argument is a library with a function `task_of`, to load,
 * use and unload; or a function of the libraries that the program is linked with. */
#include <ceria/ceria.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static HTask run(TaskManager *tm, void *function) {
    const ce_definition *(*task_of)(void) = NULL;
    memcpy(&task_of, &function, sizeof function);
    int32_t word = 0;
    HTask t = ce_create_task(tm, task_of());
    ce_set_output(t, 0, &word, sizeof word);
    ce_spawn(t);
    printf("%d ", ce_wait(t) == CE_OK ? word : -1);
    return t;
}

int main(int argc, char **argv) {
    TaskManager *tm = NULL;
    if (ce_open(&tm, NULL) != CE_OK)
        return 2;
    for (int i = 1; i < argc; i++) {
        void *library = strchr(argv[i], '/') ? dlopen(argv[i], RTLD_NOW) : NULL;
        HTask t = run(tm, library ? dlsym(library, "task_of") : dlsym(RTLD_DEFAULT, argv[i]));
        if (library)
            dlclose(library);
        if (ce_wait(t) != CE_OK)
            printf("(%s) ", ce_error(tm));
    }
    return ce_close(tm) != CE_OK;
}
