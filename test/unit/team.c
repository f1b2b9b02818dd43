/* The choice among the members of a team. */
#include "rig.h"

enum { TASK_NS = 1000000 };

static const struct range here = {0, 1000}, there = {1000, 2000};

static struct ce_task *reader_of(struct rig *rig, struct range range, int place) {
    struct ce_task *task = rig_task(rig, &portable_task, place);
    rig_declare(rig, task, INPUTS, range, (ce_slice){0});
    return task;
}

static struct ce_task *queue(struct rig *rig, struct ce_task *task) {
    EXPECT_OK(rig_admit(rig, task));
    EXPECT(!placer_submit(&rig->placer, task));
    return task;
}

/* Runs a task while the team is idle, and returns the member that got it, or MOST_FAKES for all. */
static int run_alone(struct rig *rig, struct ce_task *task, int64_t ns) {
    for (int i = 0; i < MOST_FAKES; i++)
        rig->fakes[i].count = 0;
    queue(rig, task);
    team_fill(&rig->team);
    int member = -1, ends = 0;
    for (int i = 0; i < MOST_FAKES; i++) {
        if (rig->fakes[i].count == 0)
            continue;
        member = member < 0 ? i : MOST_FAKES;
        EXPECT_EQUAL(ends, 0);
        ends += team_end_piece(&rig->team, rig->members[i], task, ns);
        EXPECT(rig->team.loads[i].flights == 0 && rig->team.loads[i].flight_ns == 0);
    }
    EXPECT_EQUAL(ends, 1);
    return member;
}

TEST(task_goes_to_the_member_with_most_of_its_bytes_unless_it_names_one) {
    struct rig rig;
    rig_open_team(&rig);
    EXPECT_EQUAL(run_alone(&rig, reader_of(&rig, here, CE_ANY), TASK_NS), 0);
    for (int i = 0; i < 200; i++) {
        int first = (int)below(MOST_FAKES), second = (first + 1 + (int)below(MOST_FAKES - 1)) % MOST_FAKES;
        uintptr_t border = 1 + 2 * (uintptr_t)below(500);
        rig_put(&rig, first, (struct range){0, border});
        rig_put(&rig, second, (struct range){border, here.end});
        EXPECT_EQUAL(run_alone(&rig, reader_of(&rig, here, CE_ANY), TASK_NS), border > 500 ? first : second);
        EXPECT_EQUAL(run_alone(&rig, reader_of(&rig, here, FIRST_RANK_PLACE + first), TASK_NS), first);
    }
    rig_close(&rig);
}

TEST(member_with_the_output_is_preferred_to_one_with_an_equal_input) {
    struct rig rig;
    rig_open_team(&rig);
    rig_put(&rig, 1, here);
    rig_put(&rig, 2, there);
    struct ce_task *task = reader_of(&rig, here, CE_ANY);
    rig_declare(&rig, task, OUTPUTS, there, (ce_slice){0});
    EXPECT_EQUAL(run_alone(&rig, task, TASK_NS), 2);
    rig_close(&rig);
}

TEST(idle_members_steal_only_what_ends_sooner_with_them) {
    const struct {
        int64_t ns;
        uintptr_t bytes;
        int place, stolen;
    } cases[] = {{TASK_NS, 1000, CE_ANY, 4},
                 {TASK_NS, 100 * TASK_NS * BYTES_PER_NS, CE_ANY, 0},
                 {MIN_STOLEN_TASK_NS / 2, 1, CE_ANY, 0},
                 {TASK_NS, 1000, FIRST_RANK_PLACE + 1, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig rig;
        rig_open_team(&rig);
        struct range range = {0, cases[i].bytes};
        rig_put(&rig, 1, range);
        set_context("case %zu", i);
        EXPECT_EQUAL(run_alone(&rig, reader_of(&rig, range, cases[i].place), cases[i].ns), 1);
        for (int j = 0; j < 20; j++)
            queue(&rig, reader_of(&rig, range, cases[i].place));
        team_fill(&rig.team);
        EXPECT_EQUAL(rig.fakes[0].count, cases[i].stolen);
        EXPECT_EQUAL(rig.fakes[2].count, cases[i].stolen);
        EXPECT_EQUAL(rig.team.loads[1].flights,
                     cases[i].ns == TASK_NS ? 4 : 20); /* short ones go in batches */
        rig_close(&rig);
    }
}

/* One task at a time could leave, as in a narrow graph. */
static int count_steps_before_theft(struct rig *rig, int64_t task_ns, int most) {
    run_alone(rig, reader_of(rig, here, CE_ANY), task_ns);
    for (int step = 0; step < most; step++) {
        struct ce_task *tasks[] = {queue(rig, reader_of(rig, here, CE_ANY)),
                                   queue(rig, reader_of(rig, here, CE_ANY))};
        team_fill(&rig->team);
        if (rig->team.loads[0].flights < 2)
            return step;
        rig->now_ns += 2 * task_ns;
        for (int i = 0; i < 2; i++)
            team_end_piece(&rig->team, rig->members[0], tasks[i], task_ns);
    }
    return most;
}

TEST(dozing_member_is_woken_once_many_tasks_would_have_repaid_it) {
    enum { BRIEF_NS = MAX_RELAY_NAP_NS / 10, STEPS = 20 };
    struct rig rig;
    rig_open_team(&rig);
    for (int i = 1; i < MOST_FAKES; i++)
        run_alone(&rig, reader_of(&rig, here, FIRST_RANK_PLACE + i), BRIEF_NS);
    rig.now_ns = (int64_t)RELAY_NAP_DIVISOR * MAX_RELAY_NAP_NS;
    int steps = count_steps_before_theft(&rig, BRIEF_NS, STEPS);
    EXPECT(steps > MAX_RELAY_NAP_NS / BRIEF_NS / 2 && steps < STEPS);
    rig_close(&rig);
}

TEST(member_that_has_never_had_a_task_is_left_out_of_a_short_program) {
    enum { BRIEF_NS = COLD_RANK_NS / 10, DUE = COLD_RANK_DIVISOR * COLD_RANK_NS / (2 * BRIEF_NS) };
    struct rig rig;
    rig_open_team(&rig);
    int steps = count_steps_before_theft(&rig, BRIEF_NS, 2 * DUE);
    EXPECT(steps > DUE / 2 && steps <= DUE);
    rig_close(&rig);
}

TEST(queue_is_in_order_of_priority_and_then_of_spawning_even_as_the_sequence_wraps) {
    enum { TASKS = 50 };
    struct rig rig;
    rig_open_team(&rig);
    rig.spawns = UINT32_MAX - TASKS / 2;
    struct ce_task *tasks[TASKS];
    for (int i = 0; i < TASKS; i++) {
        tasks[i] = reader_of(&rig, here, FIRST_RANK_PLACE + 2);
        tasks[i]->details->options.priority = (int)below(3) - 1;
        EXPECT_OK(rig_admit(&rig, tasks[i]));
    }
    for (int i = 0; i < TASKS; i++)
        placer_submit(&rig.placer, tasks[i * 7 % TASKS]);
    int ended = 0;
    for (int priority = 1; priority >= -1; priority--) {
        for (int i = 0; i < TASKS; i++) {
            if (tasks[i]->details->options.priority != priority)
                continue;
            team_fill(&rig.team);
            if (EXPECT(rig.fakes[2].tasks[ended++] == tasks[i]))
                team_end_piece(&rig.team, rig.members[2], tasks[i], TASK_NS);
        }
    }
    EXPECT_EQUAL(rig.team.queued, 0);
    rig_close(&rig);
}

TEST(first_launch_is_split_once_its_first_piece_proves_long_and_so_are_later_ones) {
    enum { EACH = 100 };
    struct rig rig;
    rig_open_team(&rig);
    struct ce_task *task = queue(&rig, rig_launch(&rig, MOST_FAKES * EACH));
    team_fill(&rig.team);
    EXPECT(rig.fakes[0].count == 1 && rig.fakes[1].count == 0 && rig.fakes[2].count == 0);
    rig.now_ns = rig.team.alarm_ns;
    team_fill(&rig.team);
    for (int i = 0; i < MOST_FAKES; i++) {
        EXPECT(rig.fakes[i].pieces->first == i * EACH && rig.fakes[i].pieces->end == (i + 1) * EACH);
        EXPECT_EQUAL(team_end_piece(&rig.team, rig.members[i], task, TASK_NS), i == MOST_FAKES - 1);
    }
    EXPECT_EQUAL(run_alone(&rig, rig_launch(&rig, MOST_FAKES * EACH), 1), MOST_FAKES);
    rig_close(&rig);
}

TEST(first_launch_stays_if_its_first_piece_is_brief_and_so_do_later_ones) {
    enum { EACH = 100, PIECE_NS = 1000 };
    struct rig rig;
    rig_open_team(&rig);
    struct ce_task *task = queue(&rig, rig_launch(&rig, MOST_FAKES * EACH));
    EXPECT(!team_end_piece(&rig.team, rig.members[0], task, PIECE_NS));
    EXPECT(rig.fakes[0].pieces[1].first == EACH && rig.fakes[0].pieces[1].end == MOST_FAKES * EACH);
    EXPECT(team_end_piece(&rig.team, rig.members[0], task, PIECE_NS));
    EXPECT(rig.fakes[1].count == 0 && rig.fakes[2].count == 0);
    EXPECT_EQUAL(run_alone(&rig, rig_launch(&rig, MOST_FAKES * EACH), 1), 0);
    rig_close(&rig);
}

TEST(scattering_team_deals_tasks_in_turn) {
    struct rig rig;
    rig_open_team(&rig);
    rig.team.scatters = true;
    for (int i = 1; i < 10; i++)
        EXPECT_EQUAL(run_alone(&rig, reader_of(&rig, here, CE_ANY), TASK_NS), i % MOST_FAKES);
    rig_close(&rig);
}
