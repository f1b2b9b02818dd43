/* Implementations for one architecture, and which of them a backend picks. */
#include "tasks/versions.h"
#include "support.h"

#include <stdio.h>

CE_EXTERN_TASK(has_cpu_version);
CE_EXTERN_TASK(has_once_version);
CE_EXTERN_TASK(has_gpu_version);
CE_EXTERN_TASK(broken_on_gpu);

static int cpu_only(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    return ce_manager(s) ? 1 : sign_output(s, wbuf, BY_CPU_BODY);
}
CE_DEFINE_CPU_TASK(cpu_only);
CE_DEFINE_CPU_VERSION(has_cpu_version, cpu_only);

/* It adds, so that a second run would show. */
static int sign_all(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t *out = ce_get_output(s, wbuf, 0);
    for (int i = 0; i < WORDS; i++)
        out[i] += BY_CPU_BODY;
    return s->nx != 1;
}
CE_DEFINE_CPU_VERSION_ONCE(has_once_version, sign_all);

CE_EMBED("test/conformance/tasks/gpu_signature.cl");
CE_DEFINE_GPU_TASK(gpu_only, "test/conformance/tasks/versions.cl");
CE_DEFINE_GPU_VERSION(has_gpu_version, sign_on_gpu, "test/conformance/tasks/versions.cl");

static void check_signature(TaskManager *tm, const ce_definition *definition, int where, uint32_t signature) {
    uint32_t *out = new_words(WORDS);
    EXPECT_OK(ce_iterate(placed(task_writing(tm, definition, out, WORDS * WORD), where), WORDS, 1, 1));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(out, WORDS, signature, 0);
}

/* The default place on a backend with one kind of worker. On `any` it could be either kind. */
static int gpu_if_there_is_one(void) {
    return backend_is("any") ? CE_GPU_ANY : CE_ANY;
}

TEST(cpus_prefer_a_cpu_version) {
    check_signature(tm, CE_TASK(has_cpu_version), gpu_if_there_is_one(),
                    has_gpu(tm) ? BY_PORTABLE_BODY : BY_CPU_BODY);
    check_signature(tm, CE_TASK(has_cpu_version), CE_PPE, BY_CPU_BODY);
}

TEST(once_version_stands_for_all_indices) {
    check_signature(tm, CE_TASK(has_once_version), gpu_if_there_is_one(),
                    has_gpu(tm) ? BY_PORTABLE_BODY : BY_CPU_BODY);
    check_signature(tm, CE_TASK(has_once_version), CE_PPE, BY_CPU_BODY);
    uint32_t *out = new_words(WORDS);
    ce_iterate(task_writing(tm, CE_TASK(has_once_version), out, WORDS * WORD), 0, 1, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(out, WORDS, 0, 0);
}

TEST(task_with_a_once_version_is_refused_slices) {
    HTask t = task_writing(tm, CE_TASK(has_once_version), new_words(WORDS), WORDS * WORD);
    ce_slice_output(t, 0, ce_elements(WORD));
    EXPECT_REFUSED(tm, ce_iterate(t, WORDS, 1, 1), "has_once_version", "slices");
}

TEST(gpus_prefer_a_gpu_version) {
    check_signature(tm, CE_TASK(has_gpu_version), gpu_if_there_is_one(),
                    has_opencl(tm) ? BY_GPU_BODY : BY_PORTABLE_BODY);
    check_signature(tm, CE_TASK(has_gpu_version), CE_PPE, BY_PORTABLE_BODY);
}

TEST(cpu_task_runs_on_every_backend_and_has_no_manager) {
    check_signature(tm, CE_TASK(cpu_only), CE_ANY, BY_CPU_BODY);
}

TEST(gpu_task_runs_where_there_is_a_gpu_and_is_refused_elsewhere) {
    if (has_opencl(tm))
        check_signature(tm, CE_TASK(gpu_only), CE_ANY, BY_GPU_BODY);
    else
        EXPECT_REFUSED(tm, ce_spawn(task_writing(tm, CE_TASK(gpu_only), new_words(1), WORD)), "gpu_only",
                       "GPU");
}

TEST(task_is_refused_a_place_that_it_has_no_body_for) {
    if (skip_without_gpu(tm))
        return;
    HTask for_gpu = task_writing(tm, CE_TASK(gpu_only), new_words(1), WORD);
    EXPECT_REFUSED(tm, ce_spawn(placed(for_gpu, CE_PPE)), "gpu_only", NULL);
    HTask for_cpu = task_writing(tm, CE_TASK(cpu_only), new_words(1), WORD);
    EXPECT_REFUSED(tm, ce_spawn(placed(for_cpu, CE_GPU(0))), "cpu_only", NULL);
}

TEST(kernel_that_does_not_compile_names_the_file_and_line) {
    if (skip_without_opencl(tm))
        return;
    uint32_t line = 0, unspecified = 0;
    EXPECT_OK(ce_wait(spawned(placed(task_writing(tm, CE_TASK(broken_on_gpu), &line, WORD), CE_PPE))));
    char place[64];
    (void)snprintf(place, sizeof place, "tasks/broken.c:%u:", (unsigned)line);
    for (int attempt = 0; attempt < 2; attempt++) {
        ce_spawn(placed(task_writing(tm, CE_TASK(broken_on_gpu), &unspecified, WORD), gpu_if_there_is_one()));
        EXPECT_ERROR(ce_wait_all(tm), CE_ERR_BACKEND, "broken_on_gpu", place);
    }
}
