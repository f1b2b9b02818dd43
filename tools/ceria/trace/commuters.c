#include "commuters.h"

typedef struct Output {
    uint64_t parent;
    int64_t address;
    uint32_t commuter;
} Output;

static int compare_outputs(const void *first, const void *second) {
    const Output *a = first, *b = second;
    return a->parent != b->parent ? ORDER(a->parent, b->parent) : ORDER(a->address, b->address);
}

Commuters find_commuters(const Trace *trace) {
    Commuters commuters = {0};
    ARRAY(Output) outputs = {0};
    for (uint32_t i = 0; i < trace->tasks.count; i++) {
        Output output = {.parent = trace->tasks.at[i].parent};
        FOR_EACH_TERM (head, trace, &trace->tasks.at[i]) {
            output.address = term_of(head) == TERM_OUT ? term_number(head, 0) : output.address;
            if (term_of(head) != TERM_COMMUTE)
                continue;
            output.commuter = APPEND(commuters.all, (Commuter){.task = i});
            APPEND(outputs, output);
        }
    }
    SORT(outputs, compare_outputs);
    FOR_EACH (output, outputs) {
        commuters.groups += output == outputs.at || compare_outputs(output - 1, output) != 0;
        commuters.all.at[output->commuter].group = commuters.groups - 1;
    }
    free(outputs.at);
    return commuters;
}
