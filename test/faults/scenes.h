/* Small programs that together reach most of the library. */
#ifndef TEST_FAULTS_SCENES_H
#define TEST_FAULTS_SCENES_H

#include <ceria/ceria.h>

/* A scene checks only its waits, as a program may. It leaves nothing pending, and returns the first error; if
 * there is none, it expects right results. Its data depend on `salt`, so those of an earlier run are wrong.
 */
typedef ce_status Scene(TaskManager *tm, uint32_t salt);

Scene dependencies, long_lists, index_spaces, reductions, cohorts, nesting, forks, cancelling, posts,
    second_thread, kept_buffers, many_tasks, failing_body, local_store, large_buffers, pieces, tiles,
    large_tile, overlapping_tiles, recorded_graphs;

#endif
