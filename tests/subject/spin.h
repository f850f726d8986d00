/* SPDX-License-Identifier: GPL-2.0-only */
/* Spends time without calling anything, so that the caller is on top. */
#ifndef SUBJECT_SPIN_H
#define SUBJECT_SPIN_H

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define INLINE static inline __attribute__((always_inline))

/* Tells the simulator what this thread draws from now on. */
INLINE void draw(long milliwatts)
{
	int control = open("/sys/kernel/debug/etop_sim/control", O_WRONLY);

	if (dprintf(control, "task 0 %ld 0", milliwatts) < 0)
		err(1, "the simulator");
	close(control);
}

INLINE long cpu_time_us(void)
{
	struct timespec now = { 0, 0 };
#ifdef __aarch64__
	register long number __asm__("x8") = SYS_clock_gettime;
	register long clock __asm__("x0") = CLOCK_THREAD_CPUTIME_ID;
	register struct timespec *to __asm__("x1") = &now;

	__asm__ volatile("svc 0"
			 : "+r"(clock)
			 : "r"(number), "r"(to)
			 : "memory");
#else
	long number = SYS_clock_gettime;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"((long)CLOCK_THREAD_CPUTIME_ID), "S"(&now)
			 : "rcx", "r11", "memory");
#endif
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

INLINE void spin_us(long us)
{
	long end = cpu_time_us() + us;

	/* -icount counts a NOP as 1 ns, but QEMU need not run it. */
	while (cpu_time_us() < end)
		for (int i = 0; i < 128; i++)
			__asm__ volatile(".rept 400; nop; .endr");
}

#endif
