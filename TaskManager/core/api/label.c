#include "core/api/describe.h"

#include <string.h>

ce_status ce_set_label(HTask t, const char *text) {
    enum { CONTINUATION_MASK = 0xC0, CONTINUATION = 0x80, MOST_CONTINUATIONS = 3 };
    ce_status status = CE_OK;
    struct task_options *options = describe_options(t, __func__, &status);
    if (!options)
        return status;
    size_t length = text ? strnlen(text, LABEL_BYTES - 1) : 0;
    /* A text that is too long loses all of its last UTF-8 character. */
    for (int i = 0;
         length > 0 && i < MOST_CONTINUATIONS && (text[length] & CONTINUATION_MASK) == CONTINUATION; i++)
        length--;
    options->label_bytes = (uint8_t)(length ? length + 1 : 0);
    if (length)
        *(char *)mempcpy(t.slot->details->label, text, length) = '\0';
    return CE_OK;
}
