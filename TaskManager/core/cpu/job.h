/* Runs one job of any kind. Each call returns a job that the caller should run next, or NULL. */
#ifndef CORE_CPU_JOB_H
#define CORE_CPU_JOB_H

#include "core/cpu/worker.h"

struct job *run_job(struct worker *self, struct job *job);

/* The first job after a steal may have to be timed. */
struct job *run_stolen_job(struct worker *self, struct job *job);

#endif
