/* A table of text, for a terminal or a page. */
#ifndef CERIA_OUTPUT_TABLE_H
#define CERIA_OUTPUT_TABLE_H

#include <stdbool.h>
#include <stdio.h>

typedef struct Column {
    const char *title;
    bool is_number; /* aligned to the right */
    bool is_hidden;
} Column;

typedef struct Cell {
    char *text;
    bool is_bad; /* stands out on a page */
} Cell;

/* Starts as {columns, column_count}. */
typedef struct Table {
    const Column *columns;
    size_t column_count;
    Cell *cells;
    size_t cell_count;
} Table;

/* Adds the next cell, row by row, hidden ones too. The result is valid until the next call. */
Cell *table_add(Table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

void table_print(FILE *out, const Table *table);
void table_write_html(FILE *out, const Table *table);
void table_free(Table *table);

#endif
