/* libFuzzer's entry. An input's first byte, a digit in the seeds, chooses the parser. */
#include "parsers.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Parser *const parsers[] = {fuzz_quota, fuzz_devices,  fuzz_sources,
                                      fuzz_log,   fuzz_settings, fuzz_options};
    if (size == 0)
        return 0;
    char *text = strndup((const char *)data + 1, size - 1);
    parsers[data[0] % (sizeof parsers / sizeof *parsers)](text);
    free(text);
    return 0;
}
