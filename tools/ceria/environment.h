/* Changes variables of the environment for a while. */
#ifndef CERIA_ENVIRONMENT_H
#define CERIA_ENVIRONMENT_H

typedef struct Override {
    const char *name;  /* NULL ends a list */
    const char *value; /* NULL leaves the user's */
    char *original;
} Override;

void apply_overrides(Override *list);
void undo_overrides(Override *list);

#endif
