/* What the runtime makes of a body's statements that add to a tally: atomic additions, to the output itself
 * or to one copy of it in a work-group's local memory. CE_TALLIES_ has a bit for each such output. */
#ifndef CERIA_DETAIL_TALLY_GPU_H
#define CERIA_DETAIL_TALLY_GPU_H

#if CE_TALLIES_
#define CE_INLINE_ static inline __attribute__((always_inline))

CE_INLINE_ __global char *ce_tally_(const ce_frame_ *frame, int i) {
    return frame->storage[CE_PACKED_ ? 0 : CE_INPUTS_ + i] + ce_entry_(frame, 1, i)[CE_ENTRY_OFFSET_];
}

CE_INLINE_ uint ce_tally_bytes_(const ce_frame_ *frame, int i) {
    return CE_TALLIES_ >> i & 1 ? (uint)ce_entry_(frame, 1, i)[CE_ENTRY_SIZE_] : 0;
}

/* The copies lie one after another, each aligned to eight bytes. */
CE_INLINE_ __local char *ce_local_tally_(const ce_frame_ *frame, int i) {
    uint offset = 0;
#pragma unroll
    for (int before = 0; before < i; before++)
        offset += (ce_tally_bytes_(frame, before) + 7) & ~7U;
    return (__local char *)frame->local_memory + offset;
}

#if CE_SWEEP_
#define CE_TALLY_PLACE_(T, i, element)                                                                       \
    (__local T *)(ce_local_tally_(ce_tallying, i) +                                                          \
                  (uint)((__global char *)&element - ce_tally_(ce_tallying, i)))
#else
#define CE_TALLY_PLACE_(T, i, element) &element
#endif

/* The first follows the body's brace. The second takes the place of an element, and of any sign before it, so
 * that the rest of the statement computes the term. */
#define CE_BEGIN_TALLYING_(s) const ce_frame_ *ce_tallying = &(s)->frame;
#define CE_TALLY_(T, i, sign, element)                                                                       \
    for (T ce_term = 0, ce_once = 1; ce_once; ce_once = 0, ce_add_(CE_TALLY_PLACE_(T, i, element), ce_term)) \
    sign ce_term

/* The items of a work-group share out the elements: first to clear them, and at last to pass them on. */
#define CE_PASS_OVER_TALLY_(T)                                                                               \
    for (uint at = get_local_id(0); at < ce_tally_bytes_(frame, i) / sizeof(T); at += get_local_size(0)) {   \
        __local T *own = (__local T *)ce_local_tally_(frame, i) + at;                                        \
        if (clears)                                                                                          \
            *own = 0;                                                                                        \
        else if (*own)                                                                                       \
            ce_add_((__global T *)ce_tally_(frame, i) + at, *own);                                           \
    }

CE_INLINE_ void ce_pass_over_tallies_(const ce_frame_ *frame, bool clears) {
#pragma unroll
    for (int i = 0; CE_TALLIES_ >> i; i++) {
#if CE_WIDE_TALLIES_
        if (CE_WIDE_TALLIES_ >> i & 1) {
            CE_PASS_OVER_TALLY_(ulong)
            continue;
        }
#endif
        CE_PASS_OVER_TALLY_(uint)
    }
}
#endif

#endif
