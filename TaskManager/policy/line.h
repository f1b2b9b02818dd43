/* Jobs in a line, linked through themselves. Zeroed, it is empty. */
#ifndef POLICY_LINE_H
#define POLICY_LINE_H

#include <ceria/policy.h>

enum line_end { OLDEST, NEWEST };

/* A job's links[end] is its neighbour towards that end. */
struct line {
    ce_job *ends[2];
};

static inline void line_add(struct line *line, ce_job *job) {
    job->links[OLDEST] = line->ends[NEWEST];
    job->links[NEWEST] = NULL;
    *(line->ends[NEWEST] ? &line->ends[NEWEST]->links[NEWEST] : &line->ends[OLDEST]) = job;
    line->ends[NEWEST] = job;
}

/* NULL if the line is empty. */
static inline ce_job *line_take(struct line *line, enum line_end end) {
    ce_job *job = line->ends[end];
    if (!job)
        return NULL;
    ce_job *neighbour = line->ends[end] = job->links[!end];
    *(neighbour ? &neighbour->links[end] : &line->ends[!end]) = NULL;
    return job;
}

#endif
