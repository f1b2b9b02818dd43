#include "boxes.h"

static int mix_boxes(SchedTask *s, void *rbuf, void *wbuf) {
    return mix_box_entries(s, rbuf, wbuf);
}
CE_DEFINE_TASK(mix_boxes);
