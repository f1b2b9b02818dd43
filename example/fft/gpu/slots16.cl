#define SLOTS 16
#define WITH_SLOTS(stage) stage##_16
#include "stages.cl"
