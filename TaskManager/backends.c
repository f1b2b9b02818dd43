/* The backends of this build. This file alone knows them all. */
#include "cell/spu.h"

#include <string.h>

extern const struct backend ppe_backend, spe_backend, cell_backend, gpu_backend, mpi_backend;

#ifdef CERIA_WITH_MPI
#define MPI_BACKEND(entry) entry(mpi)
#else
#define MPI_BACKEND(entry)
#endif
#ifdef CERIA_WITH_SPE
#define SPE_BACKEND(entry) entry(spe)
#else
#define SPE_BACKEND(entry)
#endif
#ifdef CERIA_WITH_CELL
#define CELL_BACKEND(entry) entry(cell)
#else
#define CELL_BACKEND(entry)
#endif
#ifdef CERIA_WITH_GPU
#define GPU_BACKEND(entry) entry(gpu)
#else
#define GPU_BACKEND(entry)
#endif
#if defined(CERIA_WITH_SPE) && defined(CERIA_WITH_GPU)
#define ANY_BACKEND(entry) entry(any)

/* SPEs and devices fill different parts of a machine, and the core does the rest. */
static ce_status any_open(struct machine *machine, const ce_options *options) {
    ce_status status = spe_backend.open(machine, options);
    return status == CE_OK ? gpu_backend.open(machine, options) : status;
}

static void any_close(struct machine *machine) {
    spe_backend.close(machine);
}

static const struct backend any_backend = {.open = any_open, .close = any_close};
#else
#define ANY_BACKEND(entry)
#endif

/* The first is the default. */
#define EACH_BACKEND(entry)                                                                                  \
    MPI_BACKEND(entry) SPE_BACKEND(entry) CELL_BACKEND(entry) GPU_BACKEND(entry) ANY_BACKEND(entry) entry(ppe)

#define NAME(backend) #backend,
#define TABLE(backend) &backend##_backend,
static const char *const names[] = {EACH_BACKEND(NAME) NULL};
static const struct backend *const tables[] = {EACH_BACKEND(TABLE) NULL};

const char *const *ce_backends(void) {
    return names;
}

const struct backend *backend_named(const char *name) {
    size_t i = 0;
    while (names[i] && strcmp(names[i], name) != 0)
        i++;
    return tables[i];
}

ce_status backend_open(const struct backend *backend, struct machine *machine, const ce_options *options) {
    ce_status status = backend->open(machine, options);
    return status == CE_OK ? stores_attach(machine, options) : status;
}
