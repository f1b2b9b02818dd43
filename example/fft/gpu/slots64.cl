#define SLOTS 64
#define WITH_SLOTS(stage) stage##_64
#include "stages.cl"
