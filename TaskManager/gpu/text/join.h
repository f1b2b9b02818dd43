/* Walks through an embedded file and all that it includes. The includes are expanded here, since drivers
 * cache only what clBuildProgram gets as one text. */
#ifndef GPU_TEXT_JOIN_H
#define GPU_TEXT_JOIN_H

#include "gpu/text/names.h"
#include "gpu/text/spelling.h"

/* What has to be known of a whole text before its first line is written. */
struct survey {
    struct names names;
    struct spelling spelling;
};

struct joining {
    const char *sources, *library; /* the second has the <ceria/...> headers */
    struct survey *survey;
    FILE *text; /* NULL to fill in the survey, and write nothing */
    int inclusions;
};

void join_file(struct joining joining, const char *file);

#endif
