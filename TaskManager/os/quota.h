/* The CPU time that control groups allow this process. */
#ifndef OS_QUOTA_H
#define OS_QUOTA_H

/* In CPUs, such as 1.5: the tightest quota on its group or one above it, in cgroup v1 or v2. It is 0 if there
 * is none, or none that can be read. */
double cpu_quota(void);

#endif
