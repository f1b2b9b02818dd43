/* What the child of a fork may do, while the parent's workers are busy. */
#include "scale.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool blames_fork(ce_status status) {
    return status == CE_ERR_USAGE && strstr(ce_error(NULL), "before a fork");
}

/* These two return the number of the first check that fails, or 0. */

static int use_inherited(TaskManager *tm, HTask pending, HTask unspawned, uint32_t *word) {
    const bool refusals[] = {
        blames_fork(ce_wait(pending)),
        blames_fork(ce_wait_all(tm)),
        blames_fork(ce_set_local(unspawned, 1)),
        blames_fork(ce_wait_for(unspawned, pending)),
        blames_fork(ce_spawn(unspawned)),
        ce_spawn(ce_create_task(tm, CE_TASK(fill))) == CE_ERR_USAGE,
        !ce_allocate(tm, 1) && blames_fork(CE_ERR_USAGE),
        blames_fork(ce_free(tm, word)),
        blames_fork(ce_keep(tm, word, WORD)),
        blames_fork(ce_spe_signal(tm, 0, 0, 1)),
        ce_get_stats(tm).spe_tasks == 0,
        blames_fork(ce_close(tm)),
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (!refusals[i])
            return (int)i + 1;
    return 0;
}

static int use_fresh(const char *backend, bool needs_library) {
    enum { OPENING = 100, RUNNING };
    TaskManager *fresh = NULL;
    ce_status status = ce_open(&fresh, &(ce_options){.backend = backend});
    if (needs_library)
        return status == CE_ERR_BACKEND && strstr(ce_error(NULL), "before a fork") ? use_fresh("ppe", false)
                                                                                   : OPENING;
    if (status != CE_OK)
        return OPENING;
    uint32_t word = 0;
    for (int i = 0; i < 100; i++)
        ce_spawn(add_task(fresh, &word, 1, 1));
    return ce_close(fresh) == CE_OK && word == 100 ? 0 : RUNNING;
}

TEST(child_of_a_fork_gets_errors_or_a_fresh_manager_and_the_parent_goes_on) {
    enum { FORKS = 20, TASKS = 500, PATIENCE_S = 60 };
    uint32_t *word = ce_allocate(tm, WORD), spare = 0;
    *word = 0;
    for (int round = 0; round < FORKS; round++) {
        HTask pending = {0}, unspawned = add_task(tm, &spare, 1, 1);
        for (int i = 0; i < TASKS; i++)
            pending = spawned(add_task(tm, word, 1, 1));
        const char *backend = ce_get_info(tm).backend;
        bool needs_library = has_gpu(tm) || backend_is("mpi");
        pid_t child = fork();
        if (child == 0) {
            alarm(PATIENCE_S);
            int failed = use_inherited(tm, pending, unspawned, word);
            _exit(failed ? failed : use_fresh(backend, needs_library));
        }
        ce_spawn(unspawned);
        EXPECT_OK(ce_wait_all(tm));
        int status = -1;
        EXPECT_EQUAL(waitpid(child, &status, 0), child);
        EXPECT(WIFEXITED(status));
        EXPECT_EQUAL(WEXITSTATUS(status), 0);
    }
    EXPECT_EQUAL(*word, FORKS * TASKS);
    EXPECT_EQUAL(spare, FORKS);
    EXPECT_OK(ce_free(tm, word));
}
