/* Tasks of a millisecond become ready while SPE 0 is busy with placed ones, which no policy sees. */
#include <ceria/ceria.h>
#include <ceria/task.h>

#include <unistd.h>

static int nap(SchedTask *s, void *rbuf, void *wbuf) {
    return usleep(1000);
}
CE_DEFINE_HOST_TASK(nap);

int main(void) {
    TaskManager *tm;
    ce_status status = ce_open(&tm, NULL);
    for (int round = 0; round < 10 && status == CE_OK; round++) {
        for (int i = 0; i < 6; i++) {
            HTask t = ce_create_task(tm, CE_TASK(nap));
            ce_set_cpu(t, i < 3 ? CE_SPE(0) : CE_ANY);
            ce_spawn(t);
        }
        status = ce_wait_all(tm);
    }
    return ce_close(tm) != CE_OK || status != CE_OK;
}
