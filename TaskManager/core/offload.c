#include "core/offload.h"

#include "core/directory.h"
#include "core/manager.h"

struct device_call offload_describe(const struct worker *self, struct ce_task *task,
                                    struct device_entry *entries) {
    struct device_entry *entry = entries;
    for (int list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < task->counts[list]; i++)
            *entry++ = (struct device_entry){.size = range_bytes(task_range(task, list, i)),
                                             .slice = task_slice(task, list, i),
                                             .mode = task_entry_mode(task, list, i)};
    const struct task_options *options = &task->details->options;
    return (struct device_call){
        .definition = task->definition,
        .geometry = options->geometry,
        .is_grouped = options->is_grouped,
        .counts = {(int)task->counts[INPUTS], (int)task->counts[OUTPUTS]},
        .entries = entries,
        .params = task_params(task),
        .param_count = options->param_count ? (int)options->param_count : CE_STORED_PARAMS_,
        .local_bytes = options->local_bytes,
        .worker = self->plain_call.worker,
    };
}

ce_status offload_task(struct worker *self, struct ce_task *task) {
    TaskManager *tm = self->tm;
    size_t count = (size_t)task->counts[INPUTS] + task->counts[OUTPUTS];
    struct workspace workspace = workspace_take(self, count * sizeof(struct device_entry));
    if (!workspace.memory)
        return error_no_memory();
    struct device_entry *entries = (void *)workspace.memory;
    struct device_call call = offload_describe(self, task, entries);
    struct outcome outcome = {0};
    ce_status status =
        directory_prepare_device(tm->directory, self->seat - first_device_seat(tm), task, entries);
    if (status == CE_OK && geometry_groups(&task->details->options.geometry) > 0)
        status = self->device->run(self->device, &call, &outcome);
    if (status == CE_OK && outcome.code != 0)
        failure_raise_outcome(task, &outcome);
    workspace_give(self, workspace);
    return status;
}
