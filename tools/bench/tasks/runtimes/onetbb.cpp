// The shapes on oneTBB.
#include "harness/harness.h"

#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_group.h>
#include <oneapi/tbb/task_scheduler_observer.h>
#include <utility>
#include <vector>

namespace {

struct pinner : tbb::task_scheduler_observer {
    void on_scheduler_entry(bool) override {
        thread_local bool is_first_entry = true;
        if (std::exchange(is_first_entry, false))
            pin_if_asked(tbb::this_task_arena::current_thread_index());
    }
};

void start(const request *r) {
    static tbb::global_control limit(tbb::global_control::max_allowed_parallelism, size_t(r->threads));
    static pinner observer;
    observer.observe();
}

void run_independent() {
    tbb::task_group group;
    FOR_EACH_NODE (n)
        group.run([n] { run_node(n); });
    group.wait();
}

class flow_graph {
    using message = tbb::flow::continue_msg;
    tbb::flow::graph flow;
    std::vector<tbb::flow::continue_node<message>> nodes;
    std::vector<size_t> roots;

  public:
    flow_graph() {
        nodes.reserve(node_count());
        node parents[MOST_WORKERS];
        FOR_EACH_NODE (n) {
            nodes.emplace_back(flow, [n](const message &) { run_node(n); });
            int count = list_parents(n, parents);
            for (int i = 0; i < count; i++)
                tbb::flow::make_edge(nodes[node_index(parents[i])], nodes.back());
            if (count == 0)
                roots.push_back(node_index(n));
        }
    }

    void run() {
        for (size_t root : roots)
            nodes[root].try_put(message());
        flow.wait_for_all();
    }
};

void run_flow_graph() {
    flow_graph().run();
}

void rerun_flow_graph() {
    static flow_graph built;
    built.run();
}

int64_t fib(int n) {
    if (n < 2)
        return n;
    int64_t first = 0;
    tbb::task_group group;
    group.run([&first, n] { first = fib(n - 1); });
    int64_t second = fib(n - 2);
    group.wait();
    return first + second;
}

// One context for all spares each call the making of its own.
int64_t fib_by_invoke(int n, tbb::task_group_context &context) {
    if (n < 2)
        return n;
    int64_t first = 0, second = 0;
    tbb::parallel_invoke([&] { first = fib_by_invoke(n - 1, context); },
                         [&] { second = fib_by_invoke(n - 2, context); }, context);
    return first + second;
}

int64_t fib_by_invoke(int n) {
    tbb::task_group_context context;
    return fib_by_invoke(n, context);
}

template <typename Partitioner> void parallel_loop(const loop_job *job) {
    auto add_one = [items = job->out](const tbb::blocked_range<int> &range) {
        for (int i = range.begin(); i < range.end(); i++)
            items[i] += 1;
    };
    for (int repeat = 0; repeat < job->repeats; repeat++)
        tbb::parallel_for(tbb::blocked_range<int>(0, job->count), add_one, Partitioner());
}

const form forms[] = {
    {.name = "task_group", .edges = NO_EDGES, .run_graph = run_independent, .fib = fib},
    {.name = "flow_graph", .edges = EXPLICIT, .run_graph = run_flow_graph},
    {.name = "flow_graph_again", .edges = BUILT_ONCE, .run_graph = rerun_flow_graph},
    {.name = "parallel_invoke", .fib = fib_by_invoke},
    {.name = "static_for", .parallel_loop = parallel_loop<tbb::static_partitioner>},
    {.name = "auto_for", .parallel_loop = parallel_loop<tbb::auto_partitioner>},
    {},
};

const char *const settings[] = {WARM_HEAP, PINNED " " WARM_HEAP, nullptr};

} // namespace

const bench_runtime runtime = {start, nullptr, forms, settings, nullptr};
