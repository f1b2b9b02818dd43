/* Named values, which become a JSON object's members or a CSV row's fields. */
#ifndef CERIA_OUTPUT_RECORD_H
#define CERIA_OUTPUT_RECORD_H

#include <stddef.h>
#include <stdio.h>

typedef struct Field {
    const char *key;  /* NULL ends a record */
    const char *text; /* NULL for a number */
    double number;    /* NAN if there is no value */
} Field;

/* Without the braces, so that the caller can add members. */
void record_write_json(FILE *out, const Field *record);

/* Each writes a part of a line, with no comma at either end. */
void record_write_csv_keys(FILE *out, const Field *record);
void record_write_csv(FILE *out, const Field *record);

#endif
