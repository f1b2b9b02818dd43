/* The processors that this process runs on. */
#ifndef OS_CPU_H
#define OS_CPU_H

/* How many CPUs the calling thread's affinity mask allows. */
int cpu_count(void);

/* The CPU time that control groups allow, in CPUs, such as 1.5: the tightest quota on the process's group or
 * one above it, in cgroup v1 or v2. It is 0 if there is none, or none that can be read. */
double cpu_quota(void);

/* The widest vectors that the task loops may use: 128, 256 or 512. */
int cpu_simd_bits(void);

static inline void cpu_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* Fetches a line for writing. GCC's builtin needs a -m flag for that; all x86-64 chips accept the opcode. */
static inline void cpu_prefetch_for_write(const void *address) {
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

#endif
