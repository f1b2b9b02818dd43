/* Bytes as text for a page, in the base 64 of RFC 4648. */
#ifndef CERIA_OUTPUT_BASE64_H
#define CERIA_OUTPUT_BASE64_H

#include <stdint.h>
#include <stdio.h>

/* Starts as {out}. */
typedef struct Base64 {
    FILE *out;
    unsigned bits, bit_count; /* those not yet written */
} Base64;

void base64_put(Base64 *text, uint8_t byte);
void base64_end(Base64 *text);

#endif
