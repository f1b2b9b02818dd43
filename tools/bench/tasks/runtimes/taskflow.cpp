// The shapes on Taskflow 4.
#include "harness/harness.h"

#include <taskflow/taskflow.hpp>

#include <taskflow/algorithm/for_each.hpp>

namespace {

std::unique_ptr<tf::Executor> executor;

struct pinner : tf::WorkerInterface {
    void scheduler_prologue(tf::Worker &worker) override {
        pin_if_asked(int(worker.id()));
    }
    void scheduler_epilogue(tf::Worker &, std::exception_ptr) override {}
};

void start(const request *r) {
    executor = std::make_unique<tf::Executor>(r->threads, std::make_unique<pinner>());
}

void stop() {
    executor.reset();
}

void build(tf::Taskflow &flow) {
    std::vector<tf::Task> tasks(graph.cell_count);
    node parents[MOST_WORKERS];
    FOR_EACH_NODE (n) {
        tf::Task task = flow.emplace([n] { run_node(n); });
        for (int i = 0, count = list_parents(n, parents); i < count; i++)
            tasks[cell_index(parents[i])].precede(task);
        tasks[cell_index(n)] = task;
    }
}

void run_static_graph() {
    tf::Taskflow flow;
    build(flow);
    executor->run(flow).wait();
}

void rerun_static_graph() {
    static tf::Taskflow flow;
    if (flow.empty())
        build(flow);
    executor->run(flow).wait();
}

// Visits the parents' handles where they are: a copy would cost two atomic operations.
struct parent_iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = tf::AsyncTask;
    using difference_type = ptrdiff_t;
    using pointer = tf::AsyncTask *;
    using reference = tf::AsyncTask &;

    const node *parent;
    pointer tasks;

    reference operator*() const {
        return tasks[cell_index(*parent)];
    }
    void operator++() {
        parent++;
    }
    void operator++(int) {
        parent++;
    }
    bool operator==(const parent_iterator &) const = default;
};

// A spawner is the executor or a task group.
template <typename Spawner> void spawn_nodes(Spawner &spawner) {
    if (graph.shape == FLAT) {
        FOR_EACH_NODE (n)
            spawner.silent_async([n] { run_node(n); });
        return;
    }
    std::vector<tf::AsyncTask> tasks(graph.cell_count);
    node parents[MOST_WORKERS];
    FOR_EACH_NODE (n) {
        parent_iterator first{parents, tasks.data()}, last = first;
        last.parent += list_parents(n, parents);
        tasks[cell_index(n)] = spawner.silent_dependent_async([n] { run_node(n); }, first, last);
    }
}

void run_async() {
    spawn_nodes(*executor);
    executor->wait_for_all();
}

// A worker spawns into its own queue, which takes no lock.
template <typename Work> auto on_worker(Work work) {
    return executor->async(work).get();
}

void run_task_group() {
    on_worker([] {
        tf::TaskGroup group = executor->task_group();
        spawn_nodes(group);
        group.corun();
    });
}

int64_t fib_on_worker(int n) {
    if (n < 2)
        return n;
    int64_t first = 0;
    tf::TaskGroup group = executor->task_group();
    group.silent_async([&first, n] { first = fib_on_worker(n - 1); });
    int64_t second = fib_on_worker(n - 2);
    group.corun();
    return first + second;
}

int64_t fib(int n) {
    return on_worker([n] { return fib_on_worker(n); });
}

template <typename Partitioner> void parallel_loop(const loop_job *job) {
    auto add_one = [items = job->out](tf::IndexRange<int> range) {
        for (int i = range.begin(); i < range.end(); i++)
            items[i] += 1;
    };
    tf::Taskflow flow;
    flow.for_each_by_index(tf::IndexRange<int>(0, job->count, 1), add_one, Partitioner());
    on_worker([&] {
        for (int repeat = 0; repeat < job->repeats; repeat++)
            executor->corun(flow);
    });
}

const form forms[] = {
    {.name = "static_graph", .edges = NO_EDGES | EXPLICIT, .run_graph = run_static_graph},
    {.name = "static_graph_again", .edges = BUILT_ONCE, .run_graph = rerun_static_graph},
    {.name = "async", .edges = NO_EDGES | EXPLICIT, .run_graph = run_async},
    {.name = "task_group", .edges = NO_EDGES | EXPLICIT, .run_graph = run_task_group, .fib = fib},
    {.name = "static_for", .parallel_loop = parallel_loop<tf::StaticPartitioner<>>},
    {.name = "guided_for", .parallel_loop = parallel_loop<tf::GuidedPartitioner<>>},
    {},
};

const char *const settings[] = {WARM_HEAP, PINNED " " WARM_HEAP, nullptr};

} // namespace

const bench_runtime runtime = {start, stop, forms, settings, nullptr};
