/* The host task: reads one piece of a file. Copying from the page cache takes longer than counting, so the
 * workers share that too. */
#include <ceria/task.h>
#include <unistd.h>

static int read_piece(SchedTask *s, void *rbuf, void *wbuf) {
    char *piece = ce_get_output(s, wbuf, 0);
    int64_t *first_gap = ce_get_output(s, wbuf, 1);
    int64_t size = ce_get_output_size(s, 0), start = s->x * size;
    ssize_t got = pread((int)ce_get_param(s, 0), piece, (size_t)size, ce_get_param(s, 1) + start);
    if (got < size && start < *first_gap)
        *first_gap = start;
    return 0;
}
CE_DEFINE_HOST_TASK(read_piece);
