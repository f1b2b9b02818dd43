/* Tasks that tell which process they ran in, and what it has been doing. */
#include <ceria/task.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static void nap(int64_t microseconds) {
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

/* Writes the process's number into the first word of output 0, after parameter 0 microseconds. */
static int sign(SchedTask *s, void *rbuf, void *wbuf) {
    if (ce_get_param(s, 0))
        nap(ce_get_param(s, 0));
    *(uint32_t *)ce_get_output(s, wbuf, 0) = (uint32_t)getpid();
    return 0;
}
CE_DEFINE_CPU_TASK(sign);

static int read_usage(SchedTask *s, void *rbuf, void *wbuf) {
    return getrusage(RUSAGE_SELF, ce_get_output(s, wbuf, 0));
}
CE_DEFINE_CPU_TASK(read_usage);

static int read_resident_bytes(SchedTask *s, void *rbuf, void *wbuf) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    const char *pages = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (pages)
        *(int64_t *)ce_get_output(s, wbuf, 0) = strtoll(pages, NULL, 10) * sysconf(_SC_PAGESIZE);
    return !file || fclose(file) != 0 || !pages;
}
CE_DEFINE_CPU_TASK(read_resident_bytes);

/* Runs until the file that input 0 names is gone. */
static int await_removal(SchedTask *s, void *rbuf, void *wbuf) {
    for (int naps = 0; naps < 20000; naps++, nap(1000))
        if (access(ce_get_input(s, rbuf, 0), F_OK) != 0)
            return 0;
    return 1;
}
CE_DEFINE_CPU_TASK(await_removal);

/* Each word becomes the sum of itself and its neighbours. The input's slices have a halo of one. */
static int add_neighbours(SchedTask *s, void *rbuf, void *wbuf) {
    const uint32_t *in = ce_get_input(s, rbuf, 0);
    ce_shape shape = ce_get_input_shape(s, 0);
    *(uint32_t *)ce_get_output(s, wbuf, 0) = (shape.before ? in[-1] : 0) + in[0] + (shape.after ? in[1] : 0);
    return 0;
}
CE_DEFINE_CPU_TASK(add_neighbours);

/* Adds 1 to every parameter-0-th word, and to the last. */
static int mark_sparsely(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t *words = ce_get_output(s, wbuf, 0);
    int64_t count = ce_get_output_size(s, 0) / 4;
    for (int64_t i = 0; i < count - 1; i += ce_get_param(s, 0))
        words[i]++;
    words[count - 1]++;
    return 0;
}
CE_DEFINE_CPU_TASK(mark_sparsely);

/* Stirs into each word of output 0 its neighbours in input 0, and some words of the other inputs, and adds it
 * to output 1. If parameter 1 is an index, that one fails and none writes. */
static int blend(SchedTask *s, void *rbuf, void *wbuf) {
    if (ce_get_param(s, 1) >= 0)
        return s->x == ce_get_param(s, 1) ? 5 : 0;
    const uint32_t *in = ce_get_input(s, rbuf, 0), *row = ce_get_input(s, rbuf, 2);
    uint32_t *out = ce_get_output(s, wbuf, 0), term = (uint32_t)ce_get_param(s, 0);
    ce_shape shape = ce_get_input_shape(s, 0);
    term += (shape.before ? in[-1] : 0) + (shape.after ? 5 * in[1] : 0);
    if (ce_get_input_size(s, 1) > 0)
        term += *(const uint32_t *)ce_get_input(s, rbuf, 1);
    if (ce_get_input_size(s, 2) > 0)
        term += row[(s->x * 37 + 11) % (ce_get_input_size(s, 2) / 4)];
    for (int64_t i = 0; i < ce_get_output_shape(s, 0).bytes / 4; i++) {
        out[i] = out[i] * 3 + in[i] + term;
        if (ce_get_output_size(s, 1) > 0)
            *(uint32_t *)ce_get_output(s, wbuf, 1) += out[i];
    }
    return 0;
}
CE_DEFINE_CPU_TASK(blend);

/* Counts its runs, and notes its worker. The indices below the parameter are slow. */
static int count_and_sign(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t *out = ce_get_output(s, wbuf, 0);
    if (s->x < ce_get_param(s, 0))
        nap(200);
    out[0]++;
    out[1] |= UINT32_C(1) << s->worker;
    return 0;
}
CE_DEFINE_CPU_TASK(count_and_sign);
