/* The timeline as data for the page's script. script/tracks.js reads it. */
#ifndef CERIA_REPORT_DATA_H
#define CERIA_REPORT_DATA_H

#include "report.h"

/* Two <script> elements that do not run: the numbers in base 64, and a JSON object that describes them. */
void write_timeline_data(FILE *out, const Report *report);

#endif
