// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spends equal time at 30 W and at 10 W, as the files of this name in other
 * languages do. Then it prints its PID.
 */
#include "spin.h"

/* A millisecond at each change is shared, which should be a small part. */
#define STRETCH_US 200000
#define APART __attribute__((noinline))

static APART void hot(void)
{
	draw(30000);
	spin_us(STRETCH_US);
}

static APART void cool(void)
{
	draw(10000);
	spin_us(STRETCH_US);
}

static APART void alternate(void)
{
	for (int i = 0; i < 2; i++) {
		hot();
		cool();
	}
	printf("%d\n", getpid());
}

int main(void)
{
	alternate();
	return 0;
}
