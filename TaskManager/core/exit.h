/* A device's compiler has static objects, which exit() destroys before it runs the program's older handlers
 * and its destructors. So the devices finish their pending work first, and nothing is compiled afterwards. */
#ifndef CORE_EXIT_H
#define CORE_EXIT_H

#include <ceria/ceria.h>

/* The opener calls the first once the manager's threads run. The second comes before they stop. */
void exit_watch(TaskManager *tm);
void exit_unwatch(TaskManager *tm);

/* For any other thread that uses a manager with devices, in case it calls exit(). */
void exit_watch_thread(void);

/* Any thread. False if the compilers are gone; otherwise they stay until the second call. */
bool exit_enter_compiler(void);
void exit_leave_compiler(void);

#endif
