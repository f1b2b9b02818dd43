#include "gpu/barriers.h"

#include "phases/reading.h"

#include <string.h>

static bool mentions_phases(const char *sources) {
    for (const char *name = sources, *text; *name; name = text + strlen(text) + 1) {
        text = name + strlen(name) + 1;
        if (strstr(text, "CE_PHASE"))
            return true;
    }
    return false;
}

void barriers_write_check(FILE *text, const ce_gpu_body_ *body, const int items[3]) {
    bool is_wide[3] = {items[0] > 1, items[1] > 1, items[2] > 1};
    if (!(is_wide[0] || is_wide[1] || is_wide[2]) || !mentions_phases(body->sources))
        return;
    struct reading reading = reading_of(body->sources, body->function, is_wide);
    if (reading.hazard)
        fprintf(
            text,
            "#line %d \"%s\"\n#error \"%s; all items of a group must reach both ends of the same phases\"\n",
            reading.line, reading.path, reading.hazard);
    else if (reading.is_partial)
        fputs("#define CE_WATCH_RETURNS_\n", text);
}
