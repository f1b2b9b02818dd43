/* Quantities as short text for people, with three significant digits. */
#ifndef CERIA_OUTPUT_FORMAT_H
#define CERIA_OUTPUT_FORMAT_H

/* Returned by value, for use within one expression: puts(format_time(ns).text). */
typedef struct Short {
    char text[32];
} Short;

Short format_number(double value);       /* 0.0123, 1.23, 123, 12345 */
Short format_time(double ns);            /* 12.3 ms */
Short format_bytes(double bytes);        /* 1.50 MiB */
Short format_percent(double share);      /* 87% */
Short format_fine_percent(double share); /* 3.2%, 87% */

/* For an axis: "2.50 ms" becomes "2.5 ms", and "2.00" becomes "2". */
Short without_zeros(Short quantity);

#endif
