/* Checks that no queue writes a buffer while another may be using it. A command is in the past only once the
 * host, or the other queue, has waited for it, so the verdict does not depend on the driver's speed. */
#ifndef TEST_FAULTS_QUEUES_H
#define TEST_FAULTS_QUEUES_H

#include <CL/cl.h>
#include <stdbool.h>

/* A command is its uses, and then its event, which may be NULL. */
void queues_note_use(cl_command_queue queue, cl_mem buffer, bool writes);
void queues_note_event(cl_command_queue queue, const cl_event *event);

/* Without a queue, it is the host that has waited. */
void queues_note_wait(cl_command_queue queue, cl_event event);
void queues_note_finish(cl_command_queue queue);

/* For a buffer or a queue that is released. */
void queues_forget(const void *object);

#endif
