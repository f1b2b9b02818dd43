/* The portable task: adds one slice's lines, and the words that start in it, to two sums. Its halo shows the
 * byte before the slice, so a word that is cut in two is counted once. */
#include <ceria/task.h>

/* Sums of this many bytes fit 8 bits, so a vector holds as many sums as it does bytes. */
enum { RUN_BYTES = 192 };

/* A space, or one of \t \n \v \f \r. A branch would keep the loop from vectorising. */
static int is_space(uint8_t byte) {
    return (byte == ' ') | ((uint8_t)(byte - '\t') <= '\r' - '\t');
}

static void count_run(CE_GLOBAL const uint8_t *text, int bytes, uint32_t *lines, uint32_t *words) {
    uint8_t line_ends = 0, word_starts = 0;
    for (int i = 0; i < bytes; i++) {
        line_ends += text[i] == '\n';
        word_starts += is_space(text[i - 1]) & !is_space(text[i]);
    }
    *lines += line_ends;
    *words += word_starts;
}

static int count_slice(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint8_t *text = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint64_t *sums = ce_get_output(s, wbuf, 0);
    int left = (int)ce_get_input_size(s, 0);
    uint32_t lines = 0, words = 0;
    for (; left >= RUN_BYTES; left -= RUN_BYTES, text += RUN_BYTES)
        count_run(text, RUN_BYTES, &lines, &words);
    count_run(text, left, &lines, &words);
    sums[0] += lines;
    sums[1] += words;
    return 0;
}
CE_DEFINE_TASK(count_slice);
