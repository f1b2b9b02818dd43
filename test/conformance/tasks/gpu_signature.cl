/* Reaches the device through CE_EMBED, and uses a built-in function that only OpenCL C has. */
#include "versions.h"

static uint gpu_signature(void) {
    return clamp(0U, (uint)BY_GPU_BODY, UINT_MAX);
}
