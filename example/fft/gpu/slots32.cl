#define SLOTS 32
#define WITH_SLOTS(stage) stage##_32
#include "stages.cl"
