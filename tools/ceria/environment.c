#include "environment.h"

#include "allocate.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void apply_overrides(Override *list) {
    for (; list->name; list++) {
        const char *original = getenv(list->name);
        list->original = original ? allocated(strdup(original)) : NULL;
        if (list->value)
            setenv(list->name, list->value, true);
    }
}

void undo_overrides(Override *list) {
    for (; list->name; list++) {
        if (list->original)
            setenv(list->name, list->original, true);
        else
            unsetenv(list->name);
        free(list->original);
    }
}
