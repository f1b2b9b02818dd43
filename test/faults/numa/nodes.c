/* Threads, steals and memory on machines of two and four NUMA nodes. */
#include "conformance/support.h"
#include "machine.h"

#include <stdlib.h>

enum { SPES = DESCRIBED_CPUS };

static bool is_skipped(void) {
    return skip_if(!backend_is("spe") && !backend_is("any"), "it does not place its threads");
}

static TaskManager *open_on(Machine machine, int workers) {
    describe_machine(machine);
    return open_manager((ce_options){.workers = workers, .policy = "steal"});
}

static void close_machine(TaskManager *opened) {
    EXPECT_OK(ce_close(opened));
    describe_machine((Machine){0});
}

/* Portable, since any other body gets all the opener's CPUs. Only SPEs run it. */
static int report_cpus(SchedTask *s, void *rbuf, void *wbuf) {
    *(unsigned *)pointer_param(s) = bound_cpus();
    return 0;
}
CE_DEFINE_TASK(report_cpus);

static void find_spes(TaskManager *opened, unsigned cpus[SPES]) {
    for (int spe = 0; spe < ce_get_info(opened).spes; spe++)
        ce_spawn(placed(task_with_pointer(opened, CE_TASK(report_cpus), &cpus[spe]), CE_SPE(spe)));
    EXPECT_OK(ce_wait_all(opened));
}

typedef struct Theft {
    int thief;
    atomic_int started, offered, stolen;
    int victims[SPES]; /* in the order of the steals */
} Theft;

static int be_stolen(SchedTask *s, void *rbuf, void *wbuf) {
    Theft *theft = pointer_param(s);
    theft->victims[theft->stolen] = (int)ce_get_param(s, 1);
    theft->stolen++;
    return s->worker != CE_SPE(theft->thief);
}
CE_DEFINE_HOST_TASK(be_stolen);

/* Each SPE but the thief leaves one child in its deque, and stays busy until all those are gone. */
static int offer_child(SchedTask *s, void *rbuf, void *wbuf) {
    Theft *theft = pointer_param(s);
    theft->started++;
    if (ce_get_param(s, 1) == theft->thief)
        return !await_count(&theft->offered, SPES - 1);
    if (!await_count(&theft->started, SPES))
        return 1;
    HTask child = task_with_pointer(ce_manager(s), CE_TASK(be_stolen), theft);
    ce_set_param(child, 1, ce_get_param(s, 1));
    ce_spawn(child);
    theft->offered++;
    return !await_count(&theft->stolen, SPES - 1);
}
CE_DEFINE_HOST_TASK(offer_child);

static void check_theft(TaskManager *opened, Machine machine, int thief, const unsigned cpus[SPES]) {
    Theft theft = {.thief = thief};
    for (int spe = 0; spe < SPES; spe++) {
        HTask t = task_with_pointer(opened, CE_TASK(offer_child), &theft);
        ce_set_param(t, 1, spe);
        ce_spawn(placed(t, CE_SPE(spe)));
    }
    EXPECT(await_count(&theft.stolen, SPES - 1));
    if (!EXPECT_OK(ce_wait_all(opened)))
        return;
    for (int i = 0, nearest = 0; i < SPES - 1; i++) {
        int hops = abs(__builtin_ctz(cpus[thief]) % machine.nodes -
                       __builtin_ctz(cpus[theft.victims[i]]) % machine.nodes);
        EXPECT(hops >= nearest);
        nearest = hops;
    }
}

TEST(steals_prefer_the_near_node) {
    const Machine machines[] = {{.nodes = 2, .allowed = ALL_CPUS},
                                {.nodes = 4, .allowed = ALL_CPUS},
                                {.nodes = 2, .allowed = ALL_CPUS, .hides_distances = true}};
    for (size_t i = 0; i < COUNT_OF(machines) && !is_skipped(); i++) {
        TaskManager *opened = open_on(machines[i], SPES);
        unsigned cpus[SPES], all = 0;
        find_spes(opened, cpus);
        for (int thief = 0; thief < SPES; thief++) {
            set_context("machine %zu, thief %d", i, thief);
            EXPECT_EQUAL(__builtin_popcount(cpus[thief]), 1);
            all |= cpus[thief];
            check_theft(opened, machines[i], thief, cpus);
        }
        EXPECT_EQUAL(all, ALL_CPUS);
        close_machine(opened);
    }
}

/* Or else the order of their victims would go stale. */
TEST(spes_go_home_when_the_ppe_moves_on) {
    if (is_skipped())
        return;
    TaskManager *opened = open_on((Machine){.nodes = 4, .allowed = ALL_CPUS}, SPES);
    unsigned homes[SPES], cpus[SPES];
    find_spes(opened, homes);
    for (int step = 1; step <= DESCRIBED_CPUS; step++) {
        current_cpu = step * 3 % DESCRIBED_CPUS;
        for (int tries = 0; tries < 1000 && (tries == 0 || cpus[SPES - 1] != 1U << current_cpu); tries++)
            find_spes(opened, cpus); /* the PPE looks where it is only when it is idle */
        find_spes(opened, cpus);
        for (int spe = 0; spe < SPES - 1; spe++)
            EXPECT_EQUAL(cpus[spe], homes[spe] == 1U << current_cpu ? homes[SPES - 1] : homes[spe]);
        EXPECT_EQUAL(cpus[SPES - 1], 1U << current_cpu);
    }
    close_machine(opened);
}

TEST(few_workers_share_the_openers_node) {
    if (is_skipped())
        return;
    TaskManager *opened = open_on((Machine){.nodes = 2, .allowed = ALL_CPUS}, 2);
    unsigned cpus[SPES] = {0};
    find_spes(opened, cpus);
    EXPECT_EQUAL(cpus[0], 0x55);
    EXPECT_EQUAL(cpus[1], 0x55);
    close_machine(opened);
}

static unsigned long nodes_of_large_allocation(Machine machine) {
    TaskManager *opened = open_on(machine, __builtin_popcount(machine.allowed));
    EXPECT(ce_allocate_scratch(opened, 4 << 20));
    unsigned long nodes = interleaved_nodes;
    close_machine(opened);
    return nodes;
}

TEST(large_allocations_are_spread_over_the_workers_nodes_unless_the_user_has_a_policy) {
    if (is_skipped())
        return;
    EXPECT_EQUAL(nodes_of_large_allocation((Machine){.nodes = 4, .allowed = ALL_CPUS}), 0xF);
    EXPECT_EQUAL(nodes_of_large_allocation((Machine){.nodes = 4, .allowed = 0x55}), 0x5);
    EXPECT_EQUAL(nodes_of_large_allocation((Machine){.nodes = 4, .allowed = 0x11}), 0);
    EXPECT_EQUAL(
        nodes_of_large_allocation((Machine){.nodes = 4, .allowed = ALL_CPUS, .has_memory_policy = true}), 0);
}
