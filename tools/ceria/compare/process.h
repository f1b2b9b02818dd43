/* Runs one process to its end, and keeps what it prints. */
#ifndef CERIA_COMPARE_PROCESS_H
#define CERIA_COMPARE_PROCESS_H

#include "agreement.h"

typedef struct Process {
    int status; /* as from waitpid */
    bool is_late;
    int interruption; /* the signal that told this command to stop, or 0 */
    double total_ns;
    Bytes output, errors;
} Process;

/* Between these, a signal that would end this command ends the running process and its children instead. */
void catch_interruptions(void);
void release_interruptions(void);

/* Looks for argv[0] on the PATH. It reads this command's input from the start if that is a file, and
 * otherwise nothing. `timeout_s` may be 0, for none. False, with errno set, if it cannot start. */
bool run_process(char *const *argv, double timeout_s, Process *process);
void free_process(Process *process);

/* A temporary file without a name, which a child can open at `path`. Ends the program if that fails. */
typedef struct Scratch {
    int descriptor;
    char path[64];
} Scratch;
Scratch open_scratch(void);

/* Reads a whole file and closes it. Ends the program if that fails. */
Bytes read_and_close(int descriptor);

#endif
