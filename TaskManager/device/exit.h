/* A device's compiler has static objects, which exit() destroys before it runs the program's older handlers
 * and its destructors. So the devices finish their pending work first, and nothing is compiled afterwards. */
#ifndef DEVICE_EXIT_H
#define DEVICE_EXIT_H

#include "core/cpu/worker.h"

/* One device's. */
struct exit_watch {
    struct worker *helper;
    atomic_bool is_awaited; /* its thread clears this when it has nothing to do */
    struct exit_watch *next;
};

/* For the opener, before the device's thread starts; and for the closer, whether or not the first has come.
 */
void exit_watch(struct exit_watch *watch, struct worker *helper);
void exit_unwatch(struct exit_watch *watch);

/* Any thread. False if the compilers are gone; otherwise they stay until the second call. */
bool exit_enter_compiler(void);
void exit_leave_compiler(void);

#endif
