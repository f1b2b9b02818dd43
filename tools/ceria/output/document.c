#include "document.h"

#include "allocate.h"
#include "common/replace.h"

#include <errno.h>
#include <stdlib.h>

static bool complain(const char *path, const Problem *problem) {
    fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, path, problem->text);
    return false;
}

bool can_save_document(const char *path) {
    Problem problem;
    return !path || can_replace_file(path, &problem) || complain(path, &problem);
}

static bool compose(char **contents, size_t *size, DocumentWriter *write, const void *subject) {
    FILE *out = open_memstream(contents, size);
    if (!out)
        return false;
    write(out, subject);
    bool is_whole = !ferror(out);
    return fclose(out) == 0 && is_whole;
}

char *written_text(DocumentWriter *write, const void *subject) {
    char *text = NULL;
    size_t size = 0;
    return allocated(compose(&text, &size, write, subject) ? text : NULL);
}

bool save_document(const char *path, DocumentWriter *write, const void *subject) {
    if (!path)
        return true;
    Problem problem;
    char *contents = NULL;
    size_t size = 0;
    bool is_saved = (compose(&contents, &size, write, subject) || fail(&problem, "out of memory")) &&
                    replace_file(path, contents, size, &problem);
    free(contents);
    return is_saved || complain(path, &problem);
}
