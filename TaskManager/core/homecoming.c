#include "core/homecoming.h"

#include "core/directory_state.h"

ce_status homecoming_start(struct directory *directory, struct range range) {
    ce_status status = directory_send_home(directory, range, CE_READ_WRITE);
    if (status == CE_OK || directory->cluster)
        return status;
    pthread_mutex_lock(&directory->mutex);
    if (directory_validate_host(directory, range, ALL_MEMORIES) != CE_OK) /* no memory even to forget them */
        for (int i = 0; i < directory->memory_count; i++)
            directory->memories[i].device->is_lost = true;
    directory_unlock(directory);
    return status;
}
