/* A manager stays inside the affinity mask of the thread that opens it, as set by taskset. */
#include "support.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>

enum { MOST_THREADS = 1024, CROWD = 3 };

typedef struct Threads {
    size_t count;
    pid_t ids[MOST_THREADS];
} Threads;

static Threads list_threads(void) {
    Threads threads = {0};
    DIR *folder = opendir("/proc/self/task");
    for (struct dirent *entry; folder && (entry = readdir(folder)) && threads.count < MOST_THREADS;)
        if (entry->d_name[0] != '.')
            threads.ids[threads.count++] = (pid_t)strtol(entry->d_name, NULL, 10);
    if (folder)
        closedir(folder);
    return threads;
}

static bool is_among(const Threads *threads, pid_t id) {
    for (size_t i = 0; i < threads->count; i++)
        if (threads->ids[i] == id)
            return true;
    return false;
}

/* Each SPE runs a task first, so that it has placed itself. */
static void check_new_threads(TaskManager *opened, const Threads *old, const cpu_set_t *mask) {
    ce_info info = ce_get_info(opened);
    atomic_int runs = 0;
    for (int spe = 0; spe < info.spes; spe++)
        ce_spawn(placed(counting_task(opened, &runs), CE_SPE(spe)));
    EXPECT_OK(ce_wait_all(opened));
    Threads now = list_threads();
    int checked = 0;
    for (size_t i = 0; i < now.count; i++) {
        cpu_set_t allowed;
        if (!is_among(old, now.ids[i]) && sched_getaffinity(now.ids[i], sizeof allowed, &allowed) == 0)
            checked += EXPECT(CPU_EQUAL(&allowed, mask));
    }
    EXPECT(checked >= info.spes);
}

static void check_on_one_cpu(const char *backend, int cpu, int workers) {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET((size_t)cpu, &mask);
    set_context("CPU %d, %d workers", cpu, workers);
    EXPECT_EQUAL(sched_setaffinity(0, sizeof mask, &mask), 0);
    Threads old = list_threads();
    TaskManager *opened = NULL;

    if (!EXPECT_OK(ce_open(&opened, &(ce_options){.backend = backend, .workers = workers})))
        return;
    EXPECT_EQUAL(ce_get_info(opened).cpus, 1);
    EXPECT_EQUAL(ce_get_info(opened).spes, workers ? workers : backend_is("cell") ? 6 : 1);
    check_new_threads(opened, &old, &mask);
    EXPECT_OK(ce_close(opened));
}

TEST(workers_and_their_places_obey_the_affinity_mask) {
    if (skip_if(!backend_is("spe") && !backend_is("cell") && !backend_is("any"), "it has no SPE threads"))
        return;
    cpu_set_t original;
    if (!EXPECT_EQUAL(sched_getaffinity(0, sizeof original, &original), 0))
        return;
    for (int cpu = 0, tried = 0; cpu < CPU_SETSIZE && tried < 2; cpu++) {
        if (!CPU_ISSET((size_t)cpu, &original))
            continue;
        check_on_one_cpu(ce_get_info(tm).backend, cpu, 0);
        check_on_one_cpu(ce_get_info(tm).backend, cpu, CROWD);
        tried++;
    }
    EXPECT_EQUAL(sched_setaffinity(0, sizeof original, &original), 0);
}
