/* bench_word_count: the whole program beside `wc -l` and `wc`. docs/speed.md has the method. */
#include "common/checks.h"
#include "common/options.h"
#include "common/random.h"
#include "common/table.h"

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
};
enum { CERIA, WC_LINES, WC, PROGRAMS };

typedef struct Text {
    int file;
    char path[32];
    uint64_t lines, words, bytes;
} Text;

typedef struct Program {
    const Text *text;
    int counts; /* how many it prints */
    const char *words[4];
} Program;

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
    const char *folder = getenv("TMPDIR");
    folder = folder ? folder : "/tmp";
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

static void check_output(const Program *program, const char *output) {
    const Text *text = program->text;
    const uint64_t expected[] = {text->lines, text->words, text->bytes};
    char *rest = (char *)output;
    for (int i = 0; i < 3 && i < program->counts; i++)
        if (strtoull(rest, &rest, 10) != expected[i])
            errx(EXIT_FAILURE, "count %d should be %" PRIu64 ": %s", i + 1, expected[i], output);
}

static void run(void *state) {
    const Program *program = state;
    const char *const *words = program->words;
    int ends[2], status;
    if (pipe2(ends, O_CLOEXEC) != 0)
        err(EXIT_FAILURE, "pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    if (posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ) != 0 ||
        waitpid(child, &status, 0) < 0 || status != 0)
        errx(EXIT_FAILURE, "%s failed", words[0]);
    posix_spawn_file_actions_destroy(&actions);

    char output[256] = "";
    close(ends[1]);
    if (read(ends[0], output, sizeof output - 1) < 0)
        err(EXIT_FAILURE, "read");
    close(ends[0]);
    check_output(program, output);
}

/* Plain wc takes many seconds at the usual size, so it runs once there, and not above. */
static void run_race(const char *word_count, int kb, int rounds) {
    Text text = write_text(kb);
    Program programs[PROGRAMS] = {{&text, 3, {word_count, text.path}},
                                  {&text, 1, {"wc", "-l", text.path}},
                                  {&text, 3, {"wc", text.path}}};
    size_t count = kb > USUAL_KB ? WC : PROGRAMS;
    Entrant entrants[PROGRAMS] = {0};
    for (size_t i = 0; i < count; i++)
        entrants[i] = (Entrant){run, &programs[i], .is_long = kb >= USUAL_KB};
    race_entrants(entrants, kb < USUAL_KB ? PROGRAMS : WC, rounds);
    if (kb == USUAL_KB)
        race_entrants(&entrants[WC], 1, 1);
    close(text.file);

    double peer_ms = quickest_of(&entrants[WC_LINES], 2)->time.value;
    double target = kb <= TINY_KB ? peer_ms / (peer_ms + TINY_TARGET_MS) : kb >= USUAL_KB;
    print_row(
        (TableRow){entrants, PROGRAMS, lead_over(&entrants[CERIA], &entrants[WC_LINES], 2), .target = target},
        "%d kB", kb);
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

    print_heading("Milliseconds from start to exit", (const char *[]){"word_count", "wc -l", "wc", NULL});
    run_race(word_count, kb ? kb : 1, rounds);
    if (!kb) {
        run_race(word_count, USUAL_KB, rounds);
        run_race(word_count, 10 * USUAL_KB, rounds);
    }
    return EXIT_SUCCESS;
}
