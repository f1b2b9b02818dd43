/* Lets any number of threads use OpenBLAS, whichever way it was built. */
#ifndef CHOLESKY_BLAS_THREADS_H
#define CHOLESKY_BLAS_THREADS_H

/* These go around each call, which then runs on the calling thread alone. The first may wait. */
void enter_blas(void);
void leave_blas(void);

#endif
