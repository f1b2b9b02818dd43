#include "device/source/headers.h"

#include "text/embedded.h"

#include <limits.h>
#include <string.h>

struct include embedded_include(const char *line) {
    struct token directive = line_directive(line);
    const char *opening = token_next(directive).start;
    if (!token_is(directive, "include") || (*opening != '"' && *opening != '<'))
        return (struct include){{TOKEN_END, line, 0}, false};
    return (struct include){{TOKEN_QUOTED, opening + 1, strcspn(opening + 1, "\">\n")}, *opening == '"'};
}

bool embedded_is_standard(struct include include) {
    return token_is_among(include.name, "float.h limits.h math.h stdalign.h stdbool.h stddef.h stdint.h "
                                        "stdlib.h string.h");
}

/* A path with a slash before each part, and with no . or .. that can be taken out. */
struct path {
    char text[PATH_MAX];
    size_t length;
};

static void append_parts(struct path *path, const char *parts, size_t length) {
    for (const char *at = parts, *end = parts + length; at < end;) {
        const char *slash = memchr(at, '/', (size_t)(end - at));
        struct token part = {TOKEN_WORD, at, (size_t)((slash ? slash : end) - at)};
        const char *last = memrchr(path->text, '/', path->length);
        if (token_is(part, "..") && last && strcmp(last, "/..") != 0) {
            path->length = (size_t)(last - path->text);
        } else if (part.length > 0 && !token_is(part, ".") && path->length + part.length + 1 < PATH_MAX) {
            path->text[path->length++] = '/';
            memcpy(path->text + path->length, part.start, part.length);
            path->length += part.length;
        }
        path->text[path->length] = '\0';
        at = slash ? slash + 1 : end;
    }
}

static struct path path_of(const char *text, size_t length) {
    struct path path = {"", 0};
    append_parts(&path, text, length);
    return path;
}

static bool has_path(const char *file, const struct path *path) {
    struct path own = path_of(file, strlen(file));
    return embedded_is_file(file) && strcmp(own.text, path->text) == 0;
}

static bool is_same_file(const char *a, const char *b) {
    struct path path = path_of(b, strlen(b));
    return has_path(a, &path);
}

/* Whether some -I folder would make the name mean this file. */
static bool ends_with_name(const char *file, struct token name) {
    struct path path = path_of(file, strlen(file)), whole = path_of(name.start, name.length);
    const char *tail = whole.text;
    while (strncmp(tail, "/../", strlen("/../")) == 0)
        tail += strlen("/..");
    return embedded_is_file(file) && path.length >= strlen(tail) &&
           strcmp(path.text + path.length - strlen(tail), tail) == 0;
}

/* C looks there first, for a name in quotes. */
static const char *file_beside(const char *sources, const char *includer, struct include include) {
    if (!include.is_quoted)
        return NULL;
    const char *slash = strrchr(includer, '/');
    struct path path = path_of(includer, slash ? (size_t)(slash - includer) : 0);
    append_parts(&path, include.name.start, include.name.length);
    FOR_EACH_RECORD (file, sources)
        if (has_path(file, &path))
            return file;
    return NULL;
}

static struct header files_with_name(const char *sources, struct token name) {
    struct header found = {NULL, NULL};
    FOR_EACH_RECORD (file, sources) {
        if (!ends_with_name(file, name))
            continue;
        if (!found.file)
            found.file = file;
        else if (!is_same_file(file, found.file))
            found.rival = file;
    }
    return found;
}

/* Whether the C compiler met `file` through a search for `name`. It did if no other #include can only mean
 * that file, and one with this name stands at the depth from which the file was reached. */
static bool was_searched_for(const char *sources, const char *file, struct token name) {
    bool fits_depth = false;
    FOR_EACH_RECORD (includer, sources) {
        for (const char *line = embedded_text(includer); *line; line = line_after(line)) {
            struct include include = embedded_include(line);
            if (include.name.length == 0)
                continue;
            struct header meant = {file_beside(sources, includer, include), NULL};
            if (!meant.file && token_equals(include.name, name))
                fits_depth |=
                    embedded_level(file) > 0 && embedded_level(file) - 1 == embedded_level(includer);
            else if (!meant.file)
                meant = files_with_name(sources, include.name);
            if (meant.file && !meant.rival && is_same_file(meant.file, file))
                return false;
        }
    }
    return fits_depth;
}

struct header embedded_header(const char *sources, const char *includer, struct include include) {
    const char *beside = file_beside(sources, includer, include);
    if (beside)
        return (struct header){beside, NULL};
    struct header named = files_with_name(sources, include.name), searched = {NULL, NULL};
    bool is_standard = !include.is_quoted && embedded_is_standard(include); /* so C's own is a rival */
    if (!named.rival && !is_standard)
        return named;
    FOR_EACH_RECORD (file, sources) {
        if (!ends_with_name(file, include.name) || !was_searched_for(sources, file, include.name))
            continue;
        if (searched.file && !is_same_file(file, searched.file))
            return (struct header){searched.file, file};
        searched.file = file;
    }
    return searched.file || is_standard ? searched : named;
}
