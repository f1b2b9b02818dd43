/* Ends the program, naming the test, if one does not return. */
#ifndef TEST_WATCHDOG_H
#define TEST_WATCHDOG_H

/* 0 turns the watchdog off, for a debugger. */
extern unsigned watchdog_seconds;

void watchdog_start(const char *target, const char *test);
void watchdog_stop(void);

#endif
