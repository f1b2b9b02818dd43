/* For a file that redefines a function of a shared library: the definition that it hides. */
#ifndef TEST_GPU_REAL_H
#define TEST_GPU_REAL_H

#include <dlfcn.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

#endif
