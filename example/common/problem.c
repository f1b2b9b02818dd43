#include "problem.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fail(Problem *problem, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    problem->text[strcspn(problem->text, "\n")] = '\0'; /* a library's message may run on */
    return false;
}

bool fail_with_errno(Problem *problem, const char *action) {
    return fail(problem, "%s: %s", action, strerror(errno));
}
