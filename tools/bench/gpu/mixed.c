#include "mixed.h"

#include <stdio.h>

enum { WIDE_WORDS = 256 << 10, WIDE_STEPS = 256, SERIAL_STEPS = 256 << 10, WIDE_EVERY = 5 };
enum { SPE, GPU, ANY, ANY_LIKE_STARPU, STARPU, ENTRANTS };

Chain chain_of(const Bench *bench, size_t number) {
    if (number % WIDE_EVERY == 0)
        return (Chain){WIDE_WORDS / bench->shrink, WIDE_STEPS};
    return (Chain){1, (uint32_t)(SERIAL_STEPS / bench->shrink)};
}

typedef struct Graph {
    TaskManager *tm;
    Words words[CHAINS];
    Body bodies[CHAINS];
} Graph;

static void run_graph(void *state) {
    Graph *graph = state;
    for (size_t link = 0; link < LINKS; link++)
        for (size_t i = 0; i < CHAINS; i++)
            step_words(&graph->words[i], graph->bodies[i], 1);
    wait_for_all(graph->tm);
}

static Entrant open_graph(const Bench *bench, Graph *graph, const char *backend, int workers) {
    graph->tm = open_backend(backend, workers);
    for (size_t i = 0; i < CHAINS; i++) {
        Chain chain = chain_of(bench, i);
        graph->words[i] = create_words(graph->tm, chain.words, ALLOCATED);
        graph->bodies[i] = chain.words > 1 ? (Body){CE_TASK(step_many), WORD, chain.steps}
                                           : (Body){CE_TASK(step_alone), 0, chain.steps};
    }
    ce_info info = ce_get_info(graph->tm);
    return (Entrant){.run = run_graph, .state = graph, .learns = info.spes > 0 && info.gpus > 0};
}

static void check_and_close_graph(Graph *graph) {
    for (size_t i = 0; i < CHAINS; i++)
        check_and_free_words(&graph->words[i]);
    must_succeed(NULL, ce_close(graph->tm));
}

void case_mixed(const Bench *bench) {
    Graph graphs[STARPU];
    Entrant entrants[ENTRANTS];
    entrants[SPE] = open_graph(bench, &graphs[SPE], "spe", 0);
    entrants[GPU] = open_graph(bench, &graphs[GPU], "gpu", 0);
    entrants[ANY] = open_graph(bench, &graphs[ANY], "any", 0);
    int starpu_workers = open_starpu(bench, &entrants[STARPU]);
    if (starpu_workers)
        entrants[ANY_LIKE_STARPU] = open_graph(bench, &graphs[ANY_LIKE_STARPU], "any", starpu_workers);
    race_entrants(entrants, starpu_workers ? STARPU + 1 : ANY + 1, bench->rounds);
    for (size_t i = SPE; i <= (starpu_workers ? ANY_LIKE_STARPU : ANY); i++)
        check_and_close_graph(&graphs[i]);

    print_heading("The mixed graph, us", (const char *[]){"other", "any", NULL});
    print_microseconds("spe", (Entrant[]){entrants[SPE], entrants[ANY]}, 1, 1.3);
    print_microseconds("gpu", (Entrant[]){entrants[GPU], entrants[ANY]}, 1, 1.3);
    if (!starpu_workers) {
        printf("  StarPU is absent, or does not start on this device.\n");
        return;
    }
    check_and_close_starpu();
    char label[64];
    snprintf(label, sizeof label, "StarPU dmda, both on %d workers", starpu_workers);
    print_microseconds(label, (Entrant[]){entrants[STARPU], entrants[ANY_LIKE_STARPU]}, 1, 0);
}
