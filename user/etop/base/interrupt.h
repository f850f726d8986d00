/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ETOP_INTERRUPT_H
#define ETOP_INTERRUPT_H

#include <stdbool.h>

/* After the first call, SIGINT and SIGTERM only make the second return true. */
void catch_interrupts(void);
bool interrupted(void);

#endif
