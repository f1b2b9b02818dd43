#include "gpu/text/join.h"

#include "gpu/text/headers.h"
#include "text/embedded.h"

#include <stdarg.h>

/* Guards take effect only in the compiler, so headers that all include one another multiply. */
enum { MAX_INCLUSIONS = 10000 };

/* C promises 63 levels of #if. */
enum { MAX_CONDITIONALS = 64 };

struct conditional {
    enum side outer, otherwise;
    int elifs; /* each became an #else and an #if, so that checks fit in between */
    struct nesting nesting;
};

struct inclusion {
    const char *file;
    const struct inclusion *includer;
    bool is_c, has_unsigned_char, has_guard;
    int line;
    enum side side;
    struct conditional conditionals[MAX_CONDITIONALS];
    int depth;
};

__attribute__((format(printf, 2, 3))) static void say(const struct joining *joining, const char *format,
                                                      ...) {
    va_list arguments;
    va_start(arguments, format);
    if (joining->text)
        vfprintf(joining->text, format, arguments);
    va_end(arguments);
}

static void say_position(const struct joining *joining, const struct inclusion *at) {
    say(joining, "#line %d \"%s\"\n", at->line, at->file);
}

/* Passes on the line from `start`. Ceria's own text needs no respelling. */
static void copy(const struct joining *joining, const struct inclusion *at, const char *start) {
    struct survey *survey = joining->survey;
    if (joining->sources == joining->library) {
        say(joining, "%.*s", (int)(line_after(start) - start), start);
    } else if (joining->text) {
        spelling_write(joining->text, &survey->spelling, start, at->has_unsigned_char);
    } else {
        spelling_survey(&survey->spelling, start);
        names_survey(&survey->names, start, at->side);
    }
}

static void join(struct joining *joining, struct inclusion *at);

/* Its errors count only if the device's compiler reaches them. */
static void join_include(struct joining *joining, const struct inclusion *at, struct include include) {
    if (token_is(include.name, "ceria/task.h"))
        return; /* it is at the top already */
    if (include.name.length == 0) {
        say(joining, "#error \"a GPU needs the name of the header in this line, not a macro\"\n");
        return;
    }
    const char *sources = token_starts_with(include.name, "ceria/") ? joining->library : joining->sources;
    struct header header = embedded_header(sources, at->file, include);
    if (header.rival) {
        say(joining, "#error \"%.*s may be %s or %s: include it by a path that tells them apart\"\n",
            SPELLED(include.name), header.file, header.rival);
        return;
    }
    for (const struct inclusion *open = at; open; open = open->includer)
        if (open->file == header.file)
            return; /* its guard would leave it empty */
    if (header.file && ++joining->inclusions > MAX_INCLUSIONS)
        say(joining, "#error \"headers are included more than %d times\"\n", MAX_INCLUSIONS);
    else if (header.file)
        join(joining, &(struct inclusion){.file = header.file, .includer = at, .side = at->side});
    else if (!embedded_is_standard(include))
        say(joining,
            "#error \"%.*s is not available on a GPU: put CE_TASK_HEADER; in a header of your own, and code "
            "for CPUs inside #ifndef CE_GPU_CODE\"\n",
            SPELLED(include.name));
}

static void begin_branch(struct joining *joining, struct inclusion *at, const char *line) {
    struct token directive = line_directive(line);
    if (joining->text && at->is_c && at->side != SIDE_HOST)
        condition_write_checks(joining->text, joining->sources, directive, at->line, at->file);
    say_position(joining, at);
    bool is_elif = token_is(directive, "elif");
    say(joining, "%s", is_elif ? "#if" : "");
    copy(joining, at, is_elif ? directive.start + directive.length : line);
    struct sides sides = condition_sides(directive, at->side);
    at->side = sides.then;
    at->conditionals[at->depth - 1].otherwise = sides.otherwise;
}

static void join_conditional(struct joining *joining, struct inclusion *at, const char *line) {
    struct token directive = line_directive(line);
    struct nesting *nesting = &joining->survey->names.nesting;
    bool opens = token_starts_with(directive, "if");
    if (at->depth == (opens ? MAX_CONDITIONALS : 0)) {
        say(joining, "#error \"this #%.*s is too deep, or has no #if\"\n", SPELLED(directive));
    } else if (opens) {
        at->conditionals[at->depth++] = (struct conditional){.outer = at->side, .nesting = *nesting};
        begin_branch(joining, at, line);
    } else if (token_is(directive, "endif")) {
        const struct conditional *ended = &at->conditionals[--at->depth];
        at->side = ended->outer;
        for (int i = 0; i <= ended->elifs; i++)
            say(joining, "#endif\n");
    } else {
        struct conditional *open = &at->conditionals[at->depth - 1];
        at->side = open->otherwise;
        if (at->side != SIDE_HOST)
            *nesting = open->nesting;
        say(joining, "#else\n");
        if (token_is(directive, "elif")) {
            open->elifs++;
            begin_branch(joining, at, line);
        }
    }
}

/* Returns whether the compiler has to be told its position again. That is also so after a branch, since a
 * #line has no effect in one that is left out. */
static bool join_line(struct joining *joining, struct inclusion *at, const char *line) {
    struct token directive = line_directive(line);
    if (token_is(directive, "include")) {
        join_include(joining, at, embedded_include(line));
    } else if (token_is_among(directive, "if ifdef ifndef elif else endif")) {
        join_conditional(joining, at, line);
    } else if (token_is(directive, "pragma") && token_is(token_next(directive), "once") && !at->has_guard) {
        ptrdiff_t number = at->file - joining->sources;
        say(joining, "#ifndef CE_ONCE_%td_\n#define CE_ONCE_%td_\n", number, number);
        at->has_guard = true;
    } else {
        copy(joining, at, line);
        if (!token_is(directive, "undef") || !joining->text)
            return false;
        condition_write_settled(joining->text, token_next(directive));
    }
    return true;
}

static void join(struct joining *joining, struct inclusion *at) {
    at->is_c = embedded_is_c(at->file) || at->side == SIDE_BOTH;
    at->has_unsigned_char = at->is_c && embedded_has_unsigned_char(joining->sources);
    at->line = 1;
    say_position(joining, at);
    for (const char *line = embedded_text(at->file); *line;) {
        bool has_shifted = join_line(joining, at, line);
        for (const char *next = line_after(line); line < next; line++)
            at->line += *line == '\n';
        if (has_shifted)
            say_position(joining, at);
    }
    if (at->has_guard)
        say(joining, "#endif\n");
}

void join_file(struct joining joining, const char *file) {
    join(&joining, &(struct inclusion){.file = file, .side = embedded_is_c(file) ? SIDE_BOTH : SIDE_DEVICE});
}
