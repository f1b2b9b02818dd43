#include "record.h"

#include "text.h"

#include <math.h>

static void write_value(FILE *out, const Field *field, void (*put)(FILE *, const char *), const char *none) {
    if (field->text)
        put(out, field->text);
    else if (isfinite(field->number))
        fprintf(out, "%.15g", field->number);
    else
        fputs(none, out);
}

void record_write_json(FILE *out, const Field *record) {
    for (const Field *field = record; field->key; field++) {
        fprintf(out, "%s\"%s\": ", field == record ? "" : ", ", field->key);
        write_value(out, field, put_json, "null");
    }
}

void record_write_csv_keys(FILE *out, const Field *record) {
    for (const Field *field = record; field->key; field++)
        fprintf(out, "%s%s", field == record ? "" : ",", field->key);
}

void record_write_csv(FILE *out, const Field *record) {
    for (const Field *field = record; field->key; field++) {
        fputs(field == record ? "" : ",", out);
        write_value(out, field, put_csv, "");
    }
}
