/* A strand is what one thread or one host task spawns: random moves over words of its own. */
#ifndef TEST_SOAK_MOVE_H
#define TEST_SOAK_MOVE_H

#include "conformance/random_step.h"
#include "stir.h"

enum { MAX_WORDS = 4096, MAX_CHAINS = 64, MIN_STRAND_WORDS = 4 };

typedef enum Kind {
    /* The usual kinds. */
    INFERRED,  /* a portable task, ordered by the words that it declares */
    CHAINED,   /* a host task on two undeclared words, ordered by explicit edges alone */
    NESTED,    /* a host task that runs a strand of its own */
    BOXED,     /* INFERRED, on tiles and boxes */
    COMMUTING, /* BOXED, with one or two outputs that commute */
    REDUCING,  /* a few indices, with one or two outputs that are reductions */
    /* The rest are dearer. */
    INDEXED,  /* INFERRED, with an index for each word */
    POSTED,   /* CHAINED, with a post */
    REVERSED, /* CHAINED twice, the second spawned before the first that it waits for */
    FAILING,
    KINDS
} Kind;

/* What the strands of one thread have in common, over one graph. */
typedef struct Habits {
    Kind usual[8];
    size_t rarity;   /* one move in this many is unusual */
    size_t longest;  /* a usual range, in words */
    size_t children; /* the most moves of a nested strand */
    bool may_use_ppe, is_alone;
    int spes, gpus;
} Habits;

typedef struct Move {
    Kind kind;
    Box in, out;      /* for the chained kinds, two chains */
    Box also;         /* a second output, or empty */
    ce_reduction how; /* for fold_box */
    int indices;
    uint64_t salt;
    size_t place; /* 0, or picks among the backend's places */
} Move;

typedef struct Strand {
    const Habits *habits;
    uint64_t seed, random;
    TaskManager *tm;
    uint64_t *words, *model; /* either may be NULL */
    size_t count, chains;    /* the first `chains` words are never declared */
    bool is_nested, has_failed;
    HTask latest[MAX_CHAINS];
    uint8_t marks[MAX_WORDS]; /* what failures have done to each word, once there is one */
} Strand;

static inline bool is_chained(Kind kind) {
    return kind == CHAINED || kind == POSTED || kind == REVERSED;
}

/* Whether neighbours of its kind may change places with it. */
static inline bool is_shared(Kind kind) {
    return kind == COMMUTING || kind == REDUCING;
}

/* Returns the move's last task. */
HTask spawn_move(Strand *strand, const Move *move);
void run_move_serially(const Strand *strand, const Move *move);

/* Runs a strand on `words` through `tm`, or serially on `model`. With both, it compares them at each wait. */
void run_strand(const Habits *habits, uint64_t seed, TaskManager *tm, uint64_t *words, uint64_t *model,
                size_t count);

#endif
