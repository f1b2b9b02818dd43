/* The includes are expanded here, since drivers cache only what clBuildProgram gets as one text. */
#include "gpu/source.h"

#include <stdlib.h>
#include <string.h>

#define TASK_HEADER "include/ceria/task.h"
#define KERNEL_FILE "TaskManager/gpu/kernel.cl"

CE_EMBED(TASK_HEADER);
CE_EMBED("include/ceria/detail/atomics.h");
CE_EMBED("include/ceria/detail/c_in_opencl.h");
CE_EMBED("include/ceria/detail/embed.h");
CE_EMBED("include/ceria/detail/phases.h");
CE_EMBED("include/ceria/detail/shared.h");
CE_EMBED("include/ceria/detail/task_gpu.h");
CE_EMBED("include/ceria/detail/gpu_words.h");
CE_SOURCES_(library_sources, KERNEL_FILE);

/* A piece of a longer text. */
struct span {
    const char *start;
    size_t length;
};

/* Guards take effect only in the compiler, so headers that all include one another multiply. */
enum { MAX_INCLUSIONS = 10000 };

struct joining {
    FILE *text;
    const char *sources;
    int inclusions;
};

struct inclusion {
    const char *path; /* its text follows it */
    const struct inclusion *includer;
};

static const char *after(const char *string) {
    return string + strlen(string) + 1;
}

static bool equals(struct span span, const char *string) {
    return strlen(string) == span.length && memcmp(span.start, string, span.length) == 0;
}

static bool skip(const char **at, const char *word) {
    *at += strspn(*at, " \t");
    if (strncmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

/* The name in an #include line; empty for any other line. */
static struct span included_name(const char *line) {
    if (!skip(&line, "#") || !skip(&line, "include") || !(skip(&line, "\"") || skip(&line, "<")))
        return (struct span){line, 0};
    return (struct span){line, strcspn(line, "\">\n")};
}

static bool is_pragma_once(const char *line) {
    return skip(&line, "#") && skip(&line, "pragma") && skip(&line, "once");
}

/* Whether a block comment is open at the end of the line, given that for its start. */
static bool ends_in_comment(const char *line, bool is_in_comment) {
    char quote = '\0';
    for (const char *at = line; *at && *at != '\n'; at++) {
        if (quote && at[0] == '\\' && (at[1] == quote || at[1] == '\\')) {
            at++;
        } else if (quote) {
            quote = *at == quote ? '\0' : quote;
        } else if (is_in_comment ? at[0] == '*' && at[1] == '/' : at[0] == '/' && at[1] == '*') {
            is_in_comment = !is_in_comment;
            at++;
        } else if (!is_in_comment && at[0] == '/' && at[1] == '/') {
            break;
        } else if (!is_in_comment && (*at == '"' || *at == '\'')) {
            quote = *at;
        }
    }
    return is_in_comment;
}

/* A #line in a branch that is left out has no effect, so the position is given again after each. */
static bool ends_branch(const char *line) {
    size_t length = strcspn(line, "\r\n");
    bool goes_on = length > 0 && (line[length - 1] == '\\' || ends_in_comment(line, false));
    return !goes_on && skip(&line, "#") &&
           (skip(&line, "endif") || skip(&line, "else") || skip(&line, "elif"));
}

/* OpenCL C, or <ceria/task.h>, has what a task may use of these. */
static bool is_built_in(struct span name) {
    static const char *const headers[] = {"float.h",   "limits.h", "math.h",
                                          "stdbool.h", "stddef.h", "stdint.h"};
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
        if (equals(name, headers[i]))
            return true;
    return false;
}

static bool ends_with_name(const char *path, struct span name) {
    size_t length = strlen(path);
    if (length < name.length || !equals(name, path + length - name.length))
        return false;
    return length == name.length || path[length - name.length - 1] == '/';
}

/* The file beside the includer, as in C; or else any whose path ends in the name. */
static const char *find_file(const char *sources, struct span name, const char *includer) {
    const char *slash = strrchr(includer, '/');
    size_t folder = slash ? (size_t)(slash + 1 - includer) : 0;
    struct span tail = name;
    for (const char *at = name.start; skip(&at, "../") || skip(&at, "./");)
        tail = (struct span){at, name.length - (size_t)(at - name.start)};

    const char *found = NULL;
    for (const char *path = sources; *path; path = after(after(path))) {
        if (strncmp(path, includer, folder) == 0 && equals(name, path + folder))
            return path;
        if (!found && ends_with_name(path, tail))
            found = path;
    }
    return found;
}

static void write_position(FILE *text, int line, const char *path) {
    fprintf(text, "#line %d \"%s\"\n", line, path);
}

static void write_file(struct joining *joining, const struct inclusion *file);

static void write_include(struct joining *joining, const struct inclusion *includer, struct span name) {
    if (equals(name, "ceria/task.h"))
        return; /* it is at the top already */
    bool is_ours = strncmp(name.start, "ceria/", strlen("ceria/")) == 0;
    const char *path = find_file(is_ours ? library_sources : joining->sources, name, includer->path);
    for (const struct inclusion *open = includer; open; open = open->includer)
        if (open->path == path)
            return; /* its guard would leave it empty */
    if (path && ++joining->inclusions > MAX_INCLUSIONS)
        fprintf(joining->text, "#error \"headers are included more than %d times\"\n", MAX_INCLUSIONS);
    else if (path)
        write_file(joining, &(struct inclusion){path, includer});
    else if (!is_built_in(name)) /* this counts only if the line is not in a branch for CPUs */
        fprintf(joining->text,
                "#error \"%.*s is not available on a GPU: put CE_TASK_HEADER; in a header of your own, and "
                "code for CPUs inside #ifndef CE_GPU_CODE\"\n",
                (int)name.length, name.start);
}

static void write_file(struct joining *joining, const struct inclusion *file) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    FILE *text = joining->text;
    const char *sources = joining->sources, *line = after(file->path);
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    bool has_guard = false, is_in_comment = false;
    write_position(text, 1, file->path);
    for (int number = 1; *line; number++) {
        size_t length = strcspn(line, "\n");
        const char *code = is_in_comment ? "" : line;
        is_in_comment = ends_in_comment(line, is_in_comment);
        struct span name = included_name(code);
        bool opens_guard = !has_guard && is_pragma_once(code), shifts = name.length > 0 || opens_guard;
        if (name.length > 0)
            write_include(joining, file, name);
        else if (opens_guard)
            fprintf(text, "#ifndef CE_ONCE_%td_\n#define CE_ONCE_%td_\n", line - sources, line - sources);
        else
            fprintf(text, "%.*s\n", (int)length, line);
        if (shifts || ends_branch(code))
            write_position(text, number + 1, file->path);
        if (shifts && is_in_comment)
            fputs("/* ", text); /* it began on the line that was replaced */
        has_guard |= opens_guard;
        line += length + (line[length] == '\n');
    }
    if (has_guard)
        fputs("#endif\n", text);
}

static void write_named(FILE *text, const char *sources, const char *path) {
    const char *file = sources;
    while (strcmp(file, path) != 0) /* the macro that named it also embedded it */
        file = after(after(file));
    write_file(&(struct joining){text, sources, 0}, &(struct inclusion){file, NULL});
}

void source_write(FILE *text, const ce_gpu_body_ *body) {
    write_named(text, library_sources, TASK_HEADER);
    write_named(text, body->sources, body->file);
    write_named(text, library_sources, KERNEL_FILE);
}

/* Writes the file and line that line number `wanted` of the whole source came from. */
static void write_origin(FILE *text, const char *source, long wanted) {
    const char *path = "";
    unsigned long offset = 0; /* it may wrap, since a log or a #line may hold any number */
    for (long number = 1; number < wanted && source; number++) {
        char *end = NULL;
        const char *at = source;
        long marked = skip(&at, "#line ") ? strtol(at, &end, 10) : 0;
        if (marked > 0 && strncmp(end, " \"", 2) == 0) {
            path = end + 2;
            offset = (unsigned long)(marked - number - 1);
        }
        source = strchr(source, '\n');
        source = source ? source + 1 : NULL;
    }
    fprintf(text, "%.*s:%lu", (int)strcspn(path, "\""), path, (unsigned long)wanted + offset);
}

void source_write_log(FILE *text, const char *log, const char *source) {
    static const char whole[] = "<kernel>:";
    for (const char *mention; (mention = strstr(log, whole));) {
        fwrite(log, 1, (size_t)(mention - log), text);
        char *end = NULL;
        write_origin(text, source, strtol(mention + strlen(whole), &end, 10));
        log = end;
    }
    size_t length = strlen(log);
    while (length > 0 && log[length - 1] == '\n')
        length--;
    fwrite(log, 1, length, text);
}
