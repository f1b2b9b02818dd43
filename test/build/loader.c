/* Loads libraries with dlopen, as an interpreter does: the first, and then the second twice over, whose
 * plug_in_main it runs on a thread that is older than the library. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

static void *load(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        errx(EXIT_FAILURE, "%s", dlerror());
    return library;
}

static int status;

/* The thread ends after dlclose, so nothing that the library left for that moment may be gone. */
static void *run_plug_in(void *path) {
    void *plug_in = load(path);
    int (*plug_in_main)(void) = dlsym(plug_in, "plug_in_main");
    status |= plug_in_main();
    dlclose(plug_in);
    return NULL;
}

int main(int argc, char **argv) {
    load(argv[1]);
    for (int round = 0; round < 2; round++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_plug_in, argv[2]) != 0 || pthread_join(thread, NULL) != 0)
            errx(EXIT_FAILURE, "cannot run a thread");
    }
    return status;
}
