#include "recording.h"

#include <CUnit/CUnit.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char path[sizeof P_tmpdir "/ceria-test-XXXXXX"];
static yajl_val document;

__attribute__((destructor)) static void clean_up(void) {
    yajl_tree_free(document);
    document = NULL;
    unlink(path);
}

const char *new_trace_file(void) {
    clean_up();
    snprintf(path, sizeof path, P_tmpdir "/ceria-test-XXXXXX");
    EXPECT_EQUAL(close(mkstemp(path)), 0);
    return path;
}

TaskManager *start_recording(void) {
    return open_manager((ce_options){.trace = new_trace_file()});
}

void read_trace(const char *from) {
    FILE *file = fopen(from, "re");
    CU_ASSERT_PTR_NOT_NULL_FATAL(file);
    char *text = NULL, problem[256] = "";
    EXPECT(getdelim(&text, &(size_t){0}, '\0', file) > 0);
    fclose(file);
    yajl_tree_free(document);
    document = yajl_tree_parse(text, problem, sizeof problem);
    free(text);
    EXPECT_TEXT(problem, "");
    CU_ASSERT_FATAL(YAJL_IS_ARRAY(heading("traceEvents")));
}

void finish_recording(TaskManager *tm) {
    EXPECT_OK(ce_close(tm));
    read_trace(path);
}

yajl_val heading(const char *key) {
    return member(document, key);
}

yajl_val member(yajl_val event, const char *key) {
    yajl_val own = yajl_tree_get(event, (const char *[]){key, NULL}, yajl_t_any);
    return own ? own : yajl_tree_get(event, (const char *[]){"args", key, NULL}, yajl_t_any);
}

const char *text_in(yajl_val event, const char *key) {
    yajl_val value = member(event, key);
    return YAJL_IS_STRING(value) ? value->u.string : "";
}

int64_t number_in(yajl_val event, const char *key, int64_t absent) {
    yajl_val value = member(event, key);
    return YAJL_IS_INTEGER(value) ? value->u.number.i : absent;
}

static int64_t ns_in(yajl_val event, const char *key) {
    yajl_val value = member(event, key);
    return YAJL_IS_NUMBER(value) ? llround(value->u.number.d * 1000) : 0;
}

int64_t start_ns(yajl_val event) {
    return ns_in(event, "ts");
}

int64_t end_ns(yajl_val event) {
    return start_ns(event) + ns_in(event, "dur");
}

/* Events that start together stay in the file's order, since glibc's qsort merges. */
static int by_start(const void *a, const void *b) {
    int64_t first = start_ns(*(const yajl_val *)a), second = start_ns(*(const yajl_val *)b);
    return (first > second) - (first < second);
}

yajl_val *events_of(const char *category) {
    yajl_val all = heading("traceEvents");
    yajl_val *events = test_memory((all->u.array.len + 1) * sizeof(yajl_val));
    size_t count = 0;
    for (size_t i = 0; i < all->u.array.len; i++)
        if (strcmp(text_in(all->u.array.values[i], "cat"), category) == 0)
            events[count++] = all->u.array.values[i];
    qsort(events, count, sizeof(yajl_val), by_start);
    return events;
}

size_t count_of(const yajl_val *events) {
    size_t count = 0;
    while (events[count])
        count++;
    return count;
}

const char *kind_of_lane(int64_t lane) {
    for (const yajl_val *metadata = events_of(""); *metadata; metadata++)
        if (number_in(*metadata, "tid", 0) == lane)
            return text_in(*metadata, "kind");
    return "";
}
