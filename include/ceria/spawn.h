/* Describes a task in one statement, from typed pointers, for C and C++:
 *
 *   CE_ITERATE(tm, scale, n, ce_each(CE_IN(x, n)), ce_each(CE_OUT(y, n)), CE_PARAM(0.5));
 *
 * Inputs, outputs and parameters are each numbered from 0, in the order of the arguments. Every name here
 * stands for setters of <ceria/ceria.h>, and has their terms. A mistake comes back from a wait. */
#ifndef CERIA_SPAWN_H
#define CERIA_SPAWN_H

#include <ceria/ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An entry or a parameter. It is a plain value, which may be kept and used for many tasks. Make it with the
 * names below, since the fields may change. */
typedef struct ce_argument {
    int kind;
    bool is_tile, is_gathered, is_overwritten, commutes, is_real, is_signed;
    ce_reduction reduction;
    const ce_definition *combiner;
    const void *address;
    size_t count, element_bytes, rows, pitch;
    ce_slice slice;
    int64_t integer;
    double real;
} ce_argument;

/* These take one argument or more, and give the task's HTask. The first leaves it unspawned, for further
 * setters and any launch. The others go on to ce_spawn, and to ce_iterate over `count` indices along x. */
#define CE_DESCRIBE(tm, name, ...) CE_DESCRIBE_(tm, CE_TASK(name), __VA_ARGS__)
#define CE_SPAWN(tm, name, ...) ce_spawned_(CE_DESCRIBE_(tm, CE_TASK(name), __VA_ARGS__))
#define CE_ITERATE(tm, name, count, ...) ce_iterated_(CE_DESCRIBE_(tm, CE_TASK(name), __VA_ARGS__), count)

/* CE_DESCRIBE, for a definition or arguments that are chosen at run time. */
CE_API HTask ce_describe(TaskManager *tm, const ce_definition *definition, const ce_argument *arguments,
                         size_t count);

/* An input, and an output, of `count` elements of the pointer's type. */
#define CE_IN(pointer, count) ce_entry_argument_(CE_INPUT_, pointer, count, sizeof *(pointer))
#define CE_OUT(pointer, count) ce_output_argument_(pointer, count, sizeof *(pointer))

/* An output that is a CE_SUM, CE_MIN or CE_MAX of the pointer's type. */
#define CE_REDUCE(reduction, pointer, count)                                                                 \
    ce_reduced_(CE_OUT(pointer, count), reduction, CE_IS_REAL_(*(pointer)), (__typeof__(*(pointer)))-1 < 1)

/* A parameter: a double if `value` has a floating type, and otherwise an integer. */
#define CE_PARAM(value)                                                                                      \
    (CE_IS_REAL_(value) ? ce_param_argument_(true, 0, (double)(value))                                       \
                        : ce_param_argument_(false, (int64_t)(value), 0))

/* The entry as the first of `rows` rows that start `pitch` elements apart. */
static inline ce_argument ce_tiled(ce_argument entry, size_t rows, size_t pitch) {
    entry.is_tile = true;
    entry.rows = rows;
    entry.pitch = pitch;
    return entry;
}

/* The entry, with those slices. */
static inline ce_argument ce_sliced(ce_argument entry, ce_slice slice) {
    entry.slice = slice;
    return entry;
}

/* The entry, of which index x gets element x. */
static inline ce_argument ce_each(ce_argument entry) {
    return ce_sliced(entry, ce_elements(entry.element_bytes));
}

/* The input, with the promise of ce_gather_input. */
static inline ce_argument ce_gathered(ce_argument input) {
    input.is_gathered = true;
    return input;
}

/* The output, with the promise of ce_overwrite. */
static inline ce_argument ce_overwritten(ce_argument output) {
    output.is_overwritten = true;
    return output;
}

/* The output, marked as by ce_commute. */
static inline ce_argument ce_commuting(ce_argument output) {
    output.commutes = true;
    return output;
}

/* The output, as a reduction by CE_COMBINER(name). */
static inline ce_argument ce_combined(ce_argument output, const ce_definition *combiner) {
    output.combiner = combiner;
    return output;
}

/* ---- What the macros expand to ---- */

enum { CE_INPUT_ = 1, CE_OUTPUT_, CE_PARAMETER_ };

#define CE_IS_REAL_(value) (__builtin_classify_type(value) == __builtin_classify_type(0.0))

static inline ce_argument ce_entry_argument_(int kind, const void *address, size_t count, size_t bytes) {
    ce_argument argument;
    __builtin_memset(&argument, 0,
                     sizeof argument); /* no initialiser is free of warnings in both languages */
    argument.kind = kind;
    argument.address = address;
    argument.count = count;
    argument.element_bytes = bytes;
    return argument;
}

/* Apart, so that the compiler refuses a pointer to const. */
static inline ce_argument ce_output_argument_(void *address, size_t count, size_t bytes) {
    return ce_entry_argument_(CE_OUTPUT_, address, count, bytes);
}

static inline ce_argument ce_reduced_(ce_argument output, ce_reduction how, bool is_real, bool is_signed) {
    output.reduction = how;
    output.is_real = is_real;
    output.is_signed = is_signed;
    return output;
}

static inline ce_argument ce_param_argument_(bool is_real, int64_t integer, double real) {
    ce_argument argument = ce_entry_argument_(CE_PARAMETER_, NULL, 0, 1);
    argument.is_real = is_real;
    argument.integer = integer;
    argument.real = real;
    return argument;
}

static inline HTask ce_spawned_(HTask t) {
    ce_spawn(t);
    return t;
}

static inline HTask ce_iterated_(HTask t, size_t count) {
    ce_iterate(t, count, 1, 1);
    return t;
}

#ifdef __cplusplus
}

template <size_t count>
HTask ce_describe_(TaskManager *tm, const ce_definition *definition, const ce_argument (&arguments)[count]) {
    return ce_describe(tm, definition, arguments, count);
}
#define CE_DESCRIBE_(tm, definition, ...) ce_describe_(tm, definition, {__VA_ARGS__})
#else
#define CE_DESCRIBE_(tm, definition, ...)                                                                    \
    ce_describe(tm, definition, (const ce_argument[]){__VA_ARGS__},                                          \
                sizeof(const ce_argument[]){__VA_ARGS__} / sizeof(ce_argument))
#endif

#endif
