/* Each runner has the two queues of a real trace. One memory serves every runner's commands in turn, and
 * each is complete a latency after that. */
#include "simulation.h"

#include <ceria/cell.h>
#include <math.h>

/* Of the runner's oldest `among` commands. */
static int count_commands(const Runner *runner, uint32_t among, int queue, uint32_t tags) {
    int count = 0;
    for (uint32_t i = 0; i < among; i++)
        count += runner->commands.at[i].event->queue == queue && runner->commands.at[i].event->tags & tags;
    return count;
}

static Action complete;

static void submit(Simulation *simulation, Runner *runner, Command *command) {
    Rate rate = given_rate(simulation->machine);
    double now = (double)simulation->now;
    simulation->memory_free =
        fmax(simulation->memory_free, now) + (double)command->event->amount / rate.bytes_per_ns;
    double delay_ns = fmax(1, rint(simulation->memory_free + rate.latency_ns - now));
    runner->dma_end = (Appointment){complete, runner};
    schedule(simulation, delay_ns, &runner->dma_end);
    if (simulation->has_failed)
        return;
    command->done = simulation->now + (int64_t)delay_ns;
    if (command->logged != NONE) {
        Event *logged = &simulation->log->events.at[command->logged];
        logged->flight = command->done - logged->start;
    }
}

static void submit_unfenced(Simulation *simulation, Runner *runner) {
    for (uint32_t i = 0; i < runner->commands.count; i++) {
        Command *command = &runner->commands.at[i];
        const Event *event = command->event;
        if (!command->done && !(event->is_fenced && count_commands(runner, i, event->queue, event->tags)))
            submit(simulation, runner, command);
    }
}

static void complete(Simulation *simulation, void *subject) {
    Runner *runner = subject;
    uint32_t kept = 0;
    FOR_EACH (command, runner->commands)
        if (!command->done || command->done > simulation->now)
            runner->commands.at[kept++] = *command;
    runner->commands.count = kept;
    submit_unfenced(simulation, runner);
    if (runner->frames.count > 0 && top_frame(runner)->state == AWAITS_DMA)
        act(simulation, runner);
}

bool dma_step(Simulation *simulation, Runner *runner, const Event *event, int64_t since) {
    bool is_wait = event->category == EVENT_DMA_WAIT;
    int pending =
        count_commands(runner, runner->commands.count, event->queue, is_wait ? event->tags : UINT32_MAX);
    if (pending >= (is_wait ? 1 : CE_DMA_QUEUE_DEPTH))
        return false;
    uint32_t logged = log_event(simulation, runner, *event, since);
    if (!is_wait) {
        APPEND(runner->commands, (Command){event, 0, logged});
        submit_unfenced(simulation, runner);
    }
    return true;
}

bool dma_drain(Simulation *simulation, Runner *runner, int64_t since) {
    if (runner->commands.count > 0)
        return false;
    Event wait = {.category = EVENT_DMA_WAIT, .name = simulation->dma_wait_name, .tags = UINT32_MAX};
    if (since < simulation->now)
        log_event(simulation, runner, wait, since);
    return true;
}
