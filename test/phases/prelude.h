/* What the bodies of cases.txt may use. It is only read, never compiled. */
#define SIDE 8
#define EACH CE_PHASE (s)
#define SET(to, value) ((to) = (value))
#define PASTE(a, b) a##b
#ifdef ONE_WAY
#define EITHER *out
#else
#define EITHER v
#endif

typedef struct {
    int x, y;
} Pair;
typedef struct {
    int cells[2];
} Box;
typedef CE_GLOBAL int *Words;

int only_declared(SchedTask *s);

static void put(int *to, int value) {
    *to = value;
}

static int twice(int value) {
    value *= 2;
    return value;
}

static int lane(const SchedTask *task) {
    return (int)task->item_x;
}

static int hidden_lane(const void *task) {
    return (int)((const SchedTask *)task)->item_x;
}

static int clear(SchedTask *s, CE_GLOBAL int *words) {
    CE_PHASE (s)
        words[s->x] = 0;
    return 0;
}

static int endless(int value) {
    return endless(value) + endless(value);
}
