/* bench_word_count: the whole program beside `wc -l` and `wc`. docs/word_count.md has the method. */
#include "common/options.h"
#include "common/random.h"
#include "common/timing.h"
#include "common/turns.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BLOCK_KB = 1000,
    USUAL_KB = 1000000,
    TINY_KB = 100, /* up to here, starting a program is most of its time */
    TINY_TARGET_MS = 2,
    TURN_MS = 30,
};
enum { CERIA, WC_LINES, WC, PROGRAMS };

typedef struct Text {
    int file;
    char path[32];
    uint64_t lines, words, bytes;
} Text;

/* Words of random lengths, 7 letters on average, and 8 words to a line. The last byte ends a line. */
static void fill_block(char *block, size_t bytes, Text *counts) {
    for (size_t i = 0; i < bytes; i++) {
        uint64_t bits = i + 1 < bytes ? random_bits(1, i) : 0;
        block[i] = (char)(bits % 64 == 0 ? '\n' : bits % 8 == 0 ? ' ' : 'a' + bits / 64 % 26);
        counts->lines += block[i] == '\n';
        counts->words += i > 0 && block[i] <= ' ' && block[i - 1] > ' ';
    }
}

/* The file has no name, so nothing is left of it however this program ends. */
static Text write_text(int kb) {
    static char block[BLOCK_KB * 1000];
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    Text text = {.file = open(folder, O_TMPFILE | O_RDWR, 0600), .bytes = (uint64_t)kb * 1000};
    if (text.file < 0)
        err(EXIT_FAILURE, "cannot make a file in %s", folder);
    Text in_block = {0};
    for (uint64_t left = text.bytes, bytes = 0; left > 0; left -= bytes) {
        if (bytes == 0 || left < bytes) {
            bytes = left < sizeof block ? left : sizeof block;
            in_block = (Text){0};
            fill_block(block, bytes, &in_block);
        }
        if (write(text.file, block, bytes) != (ssize_t)bytes)
            errx(EXIT_FAILURE, "there is no room for %d kB in %s", kb, folder);
        text.lines += in_block.lines;
        text.words += in_block.words;
    }
    fdatasync(text.file); /* or the kernel would write it during a run */
    snprintf(text.path, sizeof text.path, "/dev/fd/%d", text.file);
    return text;
}

static void check_output(const char *output, int program, const Text *text) {
    const uint64_t expected[] = {text->lines, text->words, text->bytes};
    char *rest = (char *)output;
    for (int i = 0; i < (program == WC_LINES ? 1 : 3); i++)
        if (strtoull(rest, &rest, 10) != expected[i])
            errx(EXIT_FAILURE, "count %d should be %" PRIu64 ": %s", i + 1, expected[i], output);
}

static double time_program(const char *const *words, int program, const Text *text) {
    int ends[2], status;
    if (pipe2(ends, O_CLOEXEC) != 0)
        err(EXIT_FAILURE, "pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    double start = now_ms();
    if (posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ) != 0 ||
        waitpid(child, &status, 0) < 0 || status != 0)
        errx(EXIT_FAILURE, "%s failed", words[0]);
    double ms = now_ms() - start;
    posix_spawn_file_actions_destroy(&actions);

    char output[256] = "";
    close(ends[1]);
    if (read(ends[0], output, sizeof output - 1) < 0)
        err(EXIT_FAILURE, "read");
    close(ends[0]);
    check_output(output, program, text);
    return ms;
}

/* Plain wc is left out above the usual size, where it takes most of a minute. */
static void run_race(const char *word_count, int kb, int rounds) {
    Text text = write_text(kb);
    const char *const commands[PROGRAMS][4] = {
        {word_count, text.path}, {"wc", "-l", text.path}, {"wc", text.path}};
    int programs = kb > USUAL_KB ? WC : PROGRAMS;
    double times[PROGRAMS][MOST_ROUNDS], ms[PROGRAMS];
    for (int round = 0; round < rounds; round++)
        for (int program = 0; program < programs; program++)
            for (double spent = 0; spent < TURN_MS; spent += times[program][round])
                times[program][round] = time_program(commands[program], program, &text);
    close(text.file);

    printf("%10d", kb);
    for (int program = 0; program < programs; program++) {
        ms[program] = median(times[program], (size_t)rounds);
        printf(" %10.2f", ms[program]);
    }
    bool misses =
        kb <= TINY_KB ? ms[CERIA] > ms[WC] + TINY_TARGET_MS : kb >= USUAL_KB && ms[CERIA] > ms[WC_LINES];
    printf("%s%s\n", programs == WC ? "    not run" : "", misses ? "  misses the target" : "");
    fflush(stdout);
}

int main(int argc, char **argv) {
    int kb = 0, rounds = 5;
    const char *backend = NULL;
    const example_option options[] = {
        {"kb", "N", "one size, in place of three", .least = 1, .most = INT_MAX, .integer = &kb},
        {"rounds", "N", "turns that each takes (default: 5)", .least = 1, .most = MOST_ROUNDS,
         .integer = &rounds},
        {"backend", "NAME", "word_count's", .choices = ce_backends(), .text = &backend},
        {0},
    };
    const example_command command = {.summary = "Times word_count beside wc, on cached files.",
                                     .options = options};
    parse_command_line(argc, argv, &command, NULL);
    if (backend)
        setenv("CERIA_BACKEND", backend, true);
    setenv("LC_ALL", "C", true); /* wc's fastest */

    char self[PATH_MAX], word_count[PATH_MAX + sizeof "/word_count"];
    if (!realpath("/proc/self/exe", self))
        err(EXIT_FAILURE, "cannot find this program's folder");
    snprintf(word_count, sizeof word_count, "%s/word_count", dirname(self));

    printf("Milliseconds from start to exit.\n%10s %10s %10s %10s\n", "kB", "word_count", "wc -l", "wc");
    run_race(word_count, kb ? kb : 1, rounds);
    if (!kb) {
        run_race(word_count, USUAL_KB, rounds);
        run_race(word_count, 10 * USUAL_KB, rounds);
    }
    return EXIT_SUCCESS;
}
