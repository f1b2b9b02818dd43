#include "table.h"

#include "allocate.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

Cell *table_add(Table *table, const char *format, ...) {
    size_t count = table->cell_count++;
    if ((count & (count - 1)) == 0) /* it is full at each power of two */
        table->cells = allocated(reallocarray(table->cells, count ? 2 * count : 1, sizeof(Cell)));
    va_list arguments;
    va_start(arguments, format);
    table->cells[count] = (Cell){.text = new_text_from(format, arguments)};
    va_end(arguments);
    return &table->cells[count];
}

void table_free(Table *table) {
    while (table->cell_count > 0)
        free(table->cells[--table->cell_count].text);
    free(table->cells);
}

/* Row 0 has the titles. */
static size_t row_count(const Table *table) {
    return 1 + table->cell_count / table->column_count;
}

static const Cell *cell_at(const Table *table, size_t row, size_t column) {
    return &table->cells[(row - 1) * table->column_count + column];
}

static const char *text_at(const Table *table, size_t row, size_t column) {
    return row == 0 ? table->columns[column].title : cell_at(table, row, column)->text;
}

/* In a terminal's columns, where a byte that is not UTF-8 takes one. */
static int width_of(const char *text) {
    int width = 0;
    while (*text) {
        wchar_t character;
        int length = mbtowc(&character, text, MB_CUR_MAX);
        width += length > 0 && wcwidth(character) >= 0 ? wcwidth(character) : 1;
        text += length > 0 ? length : 1;
    }
    return width;
}

static void print_row(FILE *out, const Table *table, size_t row, const int *widths) {
    enum { GAP = 2 };
    int blanks = 0; /* owed before the next text, so that none ends a line */
    for (size_t column = 0; column < table->column_count; column++) {
        if (table->columns[column].is_hidden)
            continue;
        const char *text = text_at(table, row, column);
        int padding = widths[column] - width_of(text),
            before = table->columns[column].is_number ? padding : 0;
        blanks += before;
        if (*text) {
            fprintf(out, "%*s", blanks, "");
            put_plain(out, text);
            blanks = 0;
        }
        blanks += padding - before + GAP;
    }
    putc('\n', out);
}

void table_print(FILE *out, const Table *table) {
    int *widths = allocated(calloc(table->column_count, sizeof *widths));
    for (size_t row = 0; row < row_count(table); row++) {
        for (size_t column = 0; column < table->column_count; column++) {
            int width = width_of(text_at(table, row, column));
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    for (size_t row = 0; row < row_count(table); row++)
        print_row(out, table, row, widths);
    free(widths);
}

static void write_html_row(FILE *out, const Table *table, size_t row) {
    const char *tag = row == 0 ? "th" : "td";
    fputs("<tr>", out);
    for (size_t column = 0; column < table->column_count; column++) {
        if (table->columns[column].is_hidden)
            continue;
        fprintf(out, "<%s class=\"%s%s\">", tag, table->columns[column].is_number ? "number" : "text",
                row > 0 && cell_at(table, row, column)->is_bad ? " bad" : "");
        put_html(out, text_at(table, row, column));
        fprintf(out, "</%s>", tag);
    }
    fputs("</tr>\n", out);
}

/* A narrow screen scrolls it, which keys can do once it has the focus. */
void table_write_html(FILE *out, const Table *table) {
    fputs("<div class=\"table\" tabindex=\"0\">\n<table>\n<thead>", out);
    write_html_row(out, table, 0);
    fputs("</thead>\n<tbody>\n", out);
    for (size_t row = 1; row < row_count(table); row++)
        write_html_row(out, table, row);
    fputs("</tbody>\n</table>\n</div>\n", out);
}
