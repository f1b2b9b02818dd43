/* The 64-bit words that describe a launch to a kernel: a head, the parameters, then the entries. */
#ifndef CERIA_DETAIL_GPU_WORDS_H
#define CERIA_DETAIL_GPU_WORDS_H

enum {
    CE_WORD_GROUPS_ = 0, /* three words */
    CE_WORD_WORKER_ = 3,
    CE_WORD_INPUTS_,
    CE_WORD_OUTPUTS_,
    CE_WORD_PARAMS_,
    CE_HEAD_WORDS_
};

enum { CE_ENTRY_OFFSET_, CE_ENTRY_SIZE_, CE_ENTRY_LANE_BYTES_, CE_ENTRY_SLICE_, CE_SLICE_WORDS_ = 9 };

/* A parameter has a word in each form, since a device may be unable to convert a double. */
enum { CE_PARAM_INTEGER_, CE_PARAM_DOUBLE_, CE_PARAM_FLOAT_, CE_PARAM_WORDS_ };

#define CE_WORD_OF_PARAM_(i) (CE_HEAD_WORDS_ + CE_PARAM_WORDS_ * (i))
#define CE_WORD_OF_ENTRY_(params, is_sliced, i)                                                              \
    (CE_WORD_OF_PARAM_(params) + (i) * (CE_ENTRY_SLICE_ + ((is_sliced) ? CE_SLICE_WORDS_ : 0)))

/* Where a kernel leaves the first failure: two ints, its ticket and its code, then the group. */
enum { CE_OUTCOME_WORDS_ = 4, CE_NOTE_INTS_ = 16 };

#endif
