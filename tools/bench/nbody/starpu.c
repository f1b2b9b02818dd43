#include "bodies.h"
#include "common/support.h"

#include <starpu.h>
#include <stdlib.h>

static starpu_data_handle_t *handles;
static starpu_arbiter_t arbiter;

/* On CPUs alone a block is never copied, so its address tells which it is. The places need no handles. */
static void run_pair(void *buffers[], void *argument) {
    const World *world = argument;
    Block *on_a = (Block *)STARPU_VARIABLE_GET_PTR(buffers[0]),
          *on_b = (Block *)STARPU_VARIABLE_GET_PTR(buffers[1]);
    attract(world->bodies, &world->places[on_a - world->forces], &world->places[on_b - world->forces], on_a,
            on_b);
}

static struct starpu_codelet codelet = {.cpu_funcs = {run_pair},
                                        .nbuffers = 2,
                                        .modes = {STARPU_RW | STARPU_COMMUTE, STARPU_RW | STARPU_COMMUTE}};

void attract_with_starpu(const World *world) {
    for (int i = 0; i < world->blocks; i++) {
        for (int j = i + 1; j < world->blocks; j++) {
            struct starpu_task *task = starpu_task_create();
            task->cl = &codelet;
            task->cl_arg = (void *)world;
            task->handles[0] = handles[i];
            task->handles[1] = handles[j];
            require(starpu_task_submit(task) == 0, "StarPU refuses a task");
        }
    }
    starpu_task_wait_for_all();
}

void register_forces(const World *world, bool has_arbiter) {
    handles = calloc((size_t)world->blocks, sizeof *handles);
    require(handles, "out of memory");
    arbiter = has_arbiter ? starpu_arbiter_create() : NULL;
    for (int i = 0; i < world->blocks; i++) {
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)&world->forces[i],
                                      sizeof(Block));
        if (arbiter)
            starpu_data_assign_arbiter(handles[i], arbiter);
    }
}

void unregister_forces(const World *world) {
    for (int i = 0; i < world->blocks; i++)
        starpu_data_unregister(handles[i]);
    if (arbiter)
        starpu_arbiter_destroy(arbiter);
    free(handles);
}
