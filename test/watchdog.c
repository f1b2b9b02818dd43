#include "watchdog.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

unsigned watchdog_seconds = 120;

/* Formatted beforehand, since a signal handler may not use stdio. */
static char last_words[256];
static size_t last_words_length;

static void report_hang(int signal_number) {
    (void)signal_number;
    ssize_t written = write(STDOUT_FILENO, last_words, last_words_length);
    (void)written;
    _exit(EXIT_FAILURE);
}

void watchdog_start(const char *target, const char *test) {
    last_words_length =
        (size_t)snprintf(last_words, sizeof last_words, "HUNG %.64s %.128s: no end after %u s\n", target,
                         test, watchdog_seconds);
    struct sigaction action = {.sa_handler = report_hang};
    sigaction(SIGALRM, &action, NULL);
    alarm(watchdog_seconds);
}

void watchdog_stop(void) {
    alarm(0);
}
