#include "counter.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

CE_EXTERN_TASK(read_piece);
CE_EXTERN_TASK(count_slice);

enum {
    PIECE_BYTES = 384 << 10, /* what a worker reads at once: it is still in that core's cache when counted */
    SLICE_BYTES = 3 << 10,   /* what an index counts: it fits any local store, and a batch has many */
    GPU_PIECES = 16,         /* enough to outweigh the trip to a device */
    MARGIN_BYTES = 128,      /* room for batch[-1] that leaves the batch aligned */
};

ce_status open_counter(Counter *counter, const ce_options *options) {
    ce_status status = ce_open(&counter->tm, options);
    if (status != CE_OK)
        return status;
    ce_info info = ce_get_info(counter->tm);
    counter->batch_bytes = (size_t)PIECE_BYTES * (info.spes ? info.spes : info.gpus ? GPU_PIECES : 1);
    char *memory = ce_allocate(counter->tm, MARGIN_BYTES + counter->batch_bytes);
    if (!memory)
        return CE_ERR_MEMORY;
    counter->batch = memory + MARGIN_BYTES;
    return CE_OK;
}

static bool finish_tasks(TaskManager *tm, Problem *problem) {
    return ce_wait_all(tm) == CE_OK || fail(problem, "%s", ce_error(tm));
}

/* Fills the batch in parallel, if a file's size promises that much, and as far as the promise holds. */
static bool read_pieces(const Counter *counter, int file, off_t size, size_t *filled, Problem *problem) {
    off_t position = size ? lseek(file, 0, SEEK_CUR) : -1;
    if (position < 0 || size - position < (off_t)counter->batch_bytes)
        return true;
    int64_t first_gap = (int64_t)counter->batch_bytes;
    HTask t = ce_create_task(counter->tm, CE_TASK(read_piece));
    ce_set_output(t, 0, counter->batch, counter->batch_bytes);
    ce_slice_output(t, 0, ce_elements(PIECE_BYTES));
    ce_set_output(t, 1, &first_gap, sizeof first_gap);
    ce_reduce(t, 1, CE_MIN, CE_INT64);
    ce_set_param(t, 0, file);
    ce_set_param(t, 1, position);
    ce_iterate(t, counter->batch_bytes / PIECE_BYTES, 1, 1);
    if (!finish_tasks(counter->tm, problem))
        return false;
    *filled = (size_t)first_gap;
    return lseek(file, position + first_gap, SEEK_SET) >= 0 || fail_with_errno(problem, "cannot seek");
}

/* Fills the rest in order: from a pipe, from /proc, at a file's end, or to learn why a piece failed. */
static bool read_rest(const Counter *counter, int file, size_t *filled, Problem *problem) {
    for (ssize_t got = 1; got > 0 && *filled < counter->batch_bytes; *filled += (size_t)got)
        if ((got = read(file, counter->batch + *filled, counter->batch_bytes - *filled)) < 0)
            return fail(problem, "%s", strerror(errno));
    return true;
}

static bool count_batch(const Counter *counter, size_t bytes, Counts *counts, Problem *problem) {
    ce_slice slice = ce_with_halo(ce_elements(SLICE_BYTES), 1, 0);
    slice.offset = MARGIN_BYTES;
    HTask t = ce_create_task(counter->tm, CE_TASK(count_slice));
    ce_set_input(t, 0, counter->batch - MARGIN_BYTES, MARGIN_BYTES + bytes);
    ce_slice_input(t, 0, slice);
    ce_set_output(t, 0, counts, offsetof(Counts, bytes)); /* the lines and the words */
    ce_reduce(t, 0, CE_SUM, CE_UINT64);
    ce_iterate(t, (bytes + SLICE_BYTES - 1) / SLICE_BYTES, 1, 1);
    counts->bytes += bytes;
    return finish_tasks(counter->tm, problem);
}

bool count_file(const Counter *counter, int file, Counts *counts, Problem *problem) {
    struct stat status;
    off_t size = fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    /* The pieces' reads arrive out of order, which would otherwise shrink the kernel's read-ahead. */
    posix_fadvise(file, 0, 0, POSIX_FADV_SEQUENTIAL);
    *counts = (Counts){0};
    counter->batch[-1] = ' ';
    for (;;) {
        size_t filled = 0;
        if (!read_pieces(counter, file, size, &filled, problem) ||
            !read_rest(counter, file, &filled, problem) || !count_batch(counter, filled, counts, problem))
            return false;
        if (filled < counter->batch_bytes)
            return true;
        counter->batch[-1] = counter->batch[filled - 1];
    }
}
