#include "works.h"

#include <stdatomic.h>
#include <stdlib.h>

/* ---- Who does the work ---- */

enum { MOST_THREADS = 1100 };

static struct { _Alignas(128) int64_t steps; } counters[MOST_THREADS];

static atomic_int counters_used, era = 1;

void count_step(void) {
    static _Thread_local int own, own_era;
    if (own_era != atomic_load_explicit(&era, memory_order_relaxed)) {
        own_era = era;
        own = counters_used++ % MOST_THREADS;
    }
    counters[own].steps++;
}

Sharing take_sharing(void) {
    int threads = atomic_exchange(&counters_used, 0);
    int64_t all = 0, most = 0;
    for (int i = 0; i < MOST_THREADS; i++) {
        all += counters[i].steps;
        most = counters[i].steps > most ? counters[i].steps : most;
        counters[i].steps = 0;
    }
    era++;
    return (Sharing){threads, (double)most / (double)all};
}

/* ---- The tree ---- */

static uint32_t rotate(uint32_t word, int bits) {
    return word << bits | word >> (32 - bits);
}

/* SHA-1, as in FIPS 180-4, of a message that has `count` words and its padding still to come. */
static Node hash(uint32_t words[16], int count) {
    const Node start = {{0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0}};
    uint32_t a = start.state[0], b = start.state[1], c = start.state[2], d = start.state[3],
             e = start.state[4];
    words[count] = UINT32_C(1) << 31;
    words[15] = 32 * (uint32_t)count;
#pragma GCC unroll 80
    for (int t = 0; t < 80; t++) {
        if (t >= 16)
            words[t % 16] =
                rotate(words[(t - 3) % 16] ^ words[(t - 8) % 16] ^ words[(t - 14) % 16] ^ words[t % 16], 1);
        uint32_t mixed = t < 20   ? ((b & c) | (~b & d)) + 0x5A827999
                         : t < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
                         : t < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDC
                                  : (b ^ c ^ d) + 0xCA62C1D6;
        uint32_t next = rotate(a, 5) + mixed + e + words[t % 16];
        e = d, d = c, c = rotate(b, 30), b = a, a = next;
    }
    return (Node){
        {start.state[0] + a, start.state[1] + b, start.state[2] + c, start.state[3] + d, start.state[4] + e}};
}

Node root_of(const Tree *tree) {
    return hash((uint32_t[16]){[4] = (uint32_t)tree->seed}, 5);
}

Node child_of(const Node *parent, int i) {
    const uint32_t *state = parent->state;
    count_step();
    return hash((uint32_t[16]){state[0], state[1], state[2], state[3], state[4], (uint32_t)i}, 6);
}

int children_of(const Tree *tree, const Node *node) {
    return (node->state[4] & INT32_MAX) / 0x1p31 < tree->chance ? tree->children : 0;
}

/* ---- Queens ---- */

bool place_queen(const Board *board, int column, Board *next) {
    count_step();
    *next = *board;
    next->columns[next->rows++] = (int8_t)column;
    for (int i = 0; i < next->rows; i++)
        for (int j = i + 1; j < next->rows; j++)
            if (next->columns[i] == next->columns[j] || abs(next->columns[i] - next->columns[j]) == j - i)
                return false;
    return true;
}
