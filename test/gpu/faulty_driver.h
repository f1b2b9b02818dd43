/* Stands between the library and OpenCL, whose functions it redefines, and passes on all but what is set
 * here. */
#ifndef TEST_GPU_FAULTY_DRIVER_H
#define TEST_GPU_FAULTY_DRIVER_H

#include <stdatomic.h>

/* A read of a few bytes is the library asking whether the bodies succeeded. */
typedef enum Command { LAUNCH, UPLOAD, DOWNLOAD, SMALL_READ, COMMANDS } Command;

/* Each call of a kind counts its number down, and the one that takes it from 1 to 0 fails. */
extern atomic_int calls_until_failure[COMMANDS];

extern atomic_bool hides_fp64;

#endif
