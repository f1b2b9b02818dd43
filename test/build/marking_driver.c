/* Stands in for an OpenCL driver, and creates the file $MARK when a process loads it. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void leave_mark(void) {
    const char *path = getenv("MARK");
    if (path)
        close(creat(path, 0600));
}
