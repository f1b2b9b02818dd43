/* exit() first runs the calling thread's thread-local destructors, and then the handlers, the latest first. A
 * handler that is registered after each compile therefore comes before the compiler's own. It is too late
 * only for a compile that is under way, which a thread-local destructor waits for. */
#include "device/exit.h"

#include "os/clock.h"
#include "os/forks.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* What C++ registers a thread_local's destructor with. NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *address_in_library);

/* A handler cannot be taken back, and a compiler has made all its static objects long before this many. */
enum { MAX_HANDLERS = 4096 };
enum { NAP_US = 200 };
/* exit() may be called from a signal handler, with a lock held that a device needs. */
#define PATIENCE_NS (INT64_C(30) * NS_PER_SECOND)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct exit_watch *open_devices;
static atomic_uint watched_generation; /* the child of a fork has none of those threads */
static atomic_int compilers_in_use;
static atomic_bool compilers_are_gone;

static uint64_t tasks_run(void) {
    uint64_t count = 0;
    for (const struct exit_watch *watch = open_devices; watch; watch = watch->next)
        count += atomic_load_explicit(&watch->helper->tasks_run, memory_order_relaxed);
    return count;
}

/* False if it gave up: the device has stalled, or other threads keep it supplied. */
static bool await_idle(struct exit_watch *watch, uint64_t first_tasks) {
    uint32_t spawns = scope_sequence(&watch->helper->graph->root);
    uint64_t tasks = tasks_run();
    watch->is_awaited = true;
    for (int64_t since = clock_ns(); watch->is_awaited && !watch->helper->crew->idle.is_stopping;
         usleep(NAP_US)) {
        idle_wake(&watch->helper->sleeper);
        if (tasks != tasks_run()) {
            tasks = tasks_run();
            since = clock_ns();
        }
        if (scope_sequence(&watch->helper->graph->root) != spawns ||
            tasks - first_tasks > watch->helper->graph->window || clock_ns() - since > PATIENCE_NS)
            return false;
    }
    return true;
}

/* It reports nothing, so a failure is left for a wait or for ce_close. One device may release another's
 * tasks. */
static bool finish_devices(void) {
    pthread_mutex_lock(&mutex);
    bool are_idle = true;
    for (uint64_t first = tasks_run(), seen = first - 1; are_idle && seen != tasks_run();) {
        seen = tasks_run();
        for (struct exit_watch *watch = open_devices; watch; watch = watch->next)
            are_idle &= await_idle(watch, first);
    }
    pthread_mutex_unlock(&mutex);
    return are_idle;
}

static void await_compilers(void) {
    for (int64_t since = clock_ns(); compilers_in_use > 0 && clock_ns() - since < PATIENCE_NS;)
        usleep(NAP_US);
}

static void close_compilers(void) {
    compilers_are_gone = true;
    await_compilers();
}

static bool has_work_to_do(void) {
    return watched_generation == forks_generation() && !compilers_are_gone;
}

static void before_compilers_go(void) {
    if (!has_work_to_do())
        return;
    finish_devices();
    close_compilers();
}

/* The first thread runs this only in exit(). Any other may just be ending, and leaves the rest to the
 * handler. */
static void before_handlers(void *unused) {
    if (!has_work_to_do())
        return;
    if (gettid() != getpid())
        await_compilers();
    else if (!finish_devices())
        close_compilers();
}

static void watch_thread(void) {
    static _Thread_local bool is_watched;
    if (!is_watched)
        is_watched = __cxa_thread_atexit_impl(before_handlers, NULL, &open_devices) == 0;
}

/* The first thread is the usual one to exit, whichever opens a manager. But a library with such a destructor
 * cannot be unloaded, so a plug-in that has Ceria linked into it does without. */
__attribute__((constructor)) static void watch_first_thread(void) {
    Dl_info ours, program;
    bool is_plug_in = dladdr(&open_devices, &ours) && dladdr((void *)getauxval(AT_PHDR), &program) &&
                      ours.dli_fbase != program.dli_fbase && !strstr(basename(ours.dli_fname), "libceria.so");
    if (gettid() == getpid() && !is_plug_in)
        watch_thread();
}

/* Follows each time that a driver may have made static objects. */
static void register_handler(void) {
    static atomic_int handlers;
    if (handlers < MAX_HANDLERS && atexit(before_compilers_go) == 0)
        handlers++;
}

void exit_watch(struct exit_watch *watch, struct worker *helper) {
    helper->crew->greet_guest = watch_thread;
    watch_thread();
    register_handler();
    pthread_mutex_lock(&mutex);
    watched_generation = forks_generation();
    watch->helper = helper;
    watch->next = open_devices;
    open_devices = watch;
    pthread_mutex_unlock(&mutex);
}

void exit_unwatch(struct exit_watch *watch) {
    pthread_mutex_lock(&mutex);
    struct exit_watch **link = &open_devices;
    while (*link && *link != watch)
        link = &(*link)->next;
    *link = *link ? watch->next : NULL;
    pthread_mutex_unlock(&mutex);
}

/* Sequentially consistent with close_compilers: either it sees this use, or this sees them gone. */
bool exit_enter_compiler(void) {
    compilers_in_use++;
    if (!compilers_are_gone)
        return true;
    compilers_in_use--;
    return false;
}

void exit_leave_compiler(void) {
    if (!compilers_are_gone)
        register_handler();
    compilers_in_use--;
}
