#include "gpu/source.h"

#include "gpu/text/join.h"
#include "text/embedded.h"

#include <string.h>

#define TASK_HEADER "include/ceria/task.h"
#define C_LIBRARY_FILE "TaskManager/gpu/text/c_library.cl"
#define KERNEL_FILE "TaskManager/gpu/kernel.cl"

CE_EMBED(TASK_HEADER);
CE_EMBED("include/ceria/detail/atomics.h");
CE_EMBED("include/ceria/detail/c_in_opencl.h");
CE_EMBED("include/ceria/detail/embed.h");
CE_EMBED("include/ceria/detail/phases.h");
CE_EMBED("include/ceria/detail/shared.h");
CE_EMBED("include/ceria/detail/task_gpu.h");
CE_EMBED("include/ceria/detail/gpu_words.h");
CE_EMBED(C_LIBRARY_FILE);
CE_SOURCES_(library_sources, KERNEL_FILE);

/* The macro that named the file also embedded it. */
static const char *file_of(const ce_gpu_body_ *body) {
    return embedded_find(body->sources, body->file);
}

bool source_is_portable(const char *source) {
    return strstr(source, "#define CE_PORTABLE_ 1\n") != NULL;
}

static void write_own(FILE *text, const char *path) {
    struct survey nothing = {0};
    join_file((struct joining){library_sources, library_sources, &nothing, text, 0},
              embedded_find(library_sources, path));
}

/* What CE_TASK_MACRO has recorded. A name that is no macro expands to itself. */
static void write_macros(FILE *text, const char *sources, struct spelling *spelling) {
    FOR_EACH_RECORD (record, sources) {
        if (!embedded_macro(record))
            continue;
        struct token name = token_at(embedded_macro(record));
        condition_write_settled(text, name);
        if (!token_is(name, embedded_text(record))) {
            fprintf(text, "#undef %.*s\n#define %.*s ", SPELLED(name), SPELLED(name));
            spelling_write(text, spelling, embedded_text(record), embedded_has_unsigned_char(sources));
        }
    }
}

void source_write(FILE *text, const ce_gpu_body_ *body) {
    bool is_portable = embedded_is_c(file_of(body));
    struct survey survey = {.names.library.is_portable = is_portable};
    struct joining joining = {body->sources, library_sources, &survey, NULL, 0};
    FOR_EACH_RECORD (record, body->sources)
        if (embedded_macro(record))
            names_survey(&survey.names, embedded_text(record), is_portable ? SIDE_BOTH : SIDE_DEVICE);
    join_file(joining, file_of(body));

    fprintf(text, "#define CE_PORTABLE_ %d\n#define CE_UNSIGNED_CHAR_ %d\n#define CE_FROM_CXX_ %d\n",
            is_portable, embedded_has_unsigned_char(body->sources), embedded_is_cxx(body->sources));
    struct token recursive = calls_find_recursion(&survey.names.calls, token_at(body->function));
    if (recursive.length > 0)
        fprintf(text, "#line 1 \"%s\"\n#error \"%.*s is recursive, which a GPU does not allow\"\n",
                body->file, SPELLED(recursive));
    write_own(text, TASK_HEADER);
    write_own(text, C_LIBRARY_FILE);
    names_write(text, &survey.names);
    write_macros(text, body->sources, &survey.spelling);
    joining.text = text;
    join_file(joining, file_of(body));
    names_write_end(text, &survey.names, body->function);
    write_own(text, KERNEL_FILE);
}
