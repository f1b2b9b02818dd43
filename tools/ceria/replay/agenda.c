/* A binary heap. Appointments for one time keep their order. */
#include "simulation.h"

static bool precedes(const Appointment *a, const Appointment *b) {
    return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

static void raise_from(Appointment *heap, uint32_t hole, Appointment appointment) {
    for (; hole > 0 && precedes(&appointment, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = appointment;
}

void schedule(Simulation *simulation, double delay_ns, Action *action, Runner *runner) {
    if (delay_ns > (double)(MAX_TRACE_NS - simulation->now)) {
        simulation->has_failed = !fail(simulation->problem, "the replay would last more than 11 days");
        return;
    }
    Appointment appointment = {simulation->now + (int64_t)(delay_ns + 0.5), simulation->appointments++,
                               action, runner};
    uint32_t hole = APPEND(simulation->agenda, appointment);
    raise_from(simulation->agenda.at, hole, appointment);
}

Appointment take_appointment(Simulation *simulation) {
    Appointment *heap = simulation->agenda.at, first = heap[0];
    uint32_t count = --simulation->agenda.count, hole = 0;
    for (uint32_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        heap[hole] = heap[child];
    }
    raise_from(heap, hole, heap[count]);
    return first;
}
