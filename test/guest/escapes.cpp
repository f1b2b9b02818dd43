// Leaves a body or a post in the way that the argument names, and then uses the manager again.
#include <ceria/ceria.h>
#include <ceria/task.h>

#include <csetjmp>
#include <cstdio>
#include <exception>
#include <pthread.h>
#include <stdexcept>
#include <string>

static std::string way;
static std::jmp_buf back;
static int destroyed;

struct Witness {
    ~Witness() {
        destroyed++;
    }
};

static void escape(void *) {
    if (way.find("throw") == 0)
        throw std::runtime_error("escape");
    if (way == "exit")
        pthread_exit(nullptr);
    std::longjmp(back, 1);
}

static int leave(SchedTask *s, void *rbuf, void *) {
    Witness witness;
    if (way == "missing")
        return *static_cast<const int *>(ce_get_input(s, rbuf, 0));
    if (way.find("post") == std::string::npos)
        escape(nullptr);
    return 0;
}
CE_DEFINE_CPU_TASK(leave);

static int parent(SchedTask *s, void *, void *) {
    if (setjmp(back) == 0) {
        HTask child = ce_create_task(ce_manager(s), CE_TASK(leave));
        ce_set_cpu(child, s->worker);
        ce_spawn(child);
    }
    return ce_wait_all(ce_manager(s));
}
CE_DEFINE_HOST_TASK(parent);

int main(int, char **argv) {
    static TaskManager *tm;
    ce_options options = {};
    options.workers = 1;
    way = argv[1];
    if (ce_open(&tm, &options) != CE_OK)
        return 2;
    if (setjmp(back) == 0) {
        HTask t = ce_create_task(tm, way == "jump-to-parent" ? CE_TASK(parent) : CE_TASK(leave));
        if (way == "jump") // a longjmp must stay on its thread
            ce_set_cpu(t, CE_PPE);
        ce_set_post(t, escape, nullptr);
        ce_spawn(t);
        std::printf("%s; ", ce_wait(t) == CE_OK ? "no failure" : ce_error(tm));
    }
    ce_status closed = ce_close(tm);
    std::printf("%d destroyed, %d uncaught, closed with %d\n", destroyed, std::uncaught_exceptions(), closed);
    return 0;
}
