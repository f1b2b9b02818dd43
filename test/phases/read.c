/* Usage: read FUNCTION FILE... Prints how a CPU would run the groups of that body: "loops" or "items". Then
 * come the outputs that it holds, as a mask, and the line of any hazard. Groups are one item deep. */
#include "phases/reading.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    char *sources = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&sources, &length);
    if (!text || argc < 3)
        return 2;
    for (int i = 2; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        if (!file)
            return perror(argv[i]), 2;
        fprintf(text, "%s%c", argv[i], 0);
        for (int c; (c = getc(file)) != EOF;)
            putc(c, text);
        putc(0, text);
        fclose(file);
    }
    fclose(text);
    struct reading reading = reading_of(sources, argv[1], (const bool[]){true, true, false});
    printf("%s %" PRIx32 " %d\n", reading.needs_items ? "items" : "loops", reading.held_outputs,
           reading.line);
    free(sources);
    return 0;
}
