/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking over the terminal, and giving it back. */
#ifndef ETOP_VIEW_TERMINAL_H
#define ETOP_VIEW_TERMINAL_H

#include <time.h>

#include "screen.h"

/*
 * Returns false, with nothing changed, if there is no terminal fit for it.
 * Otherwise the terminal is restored however the program ends.
 */
bool terminal_open(void);
void terminal_close(void);

/* Waits for input, a signal or the limit (NULL: none), and acts on what came. */
void terminal_wait(struct screen *screen, const struct timespec *limit);

#endif
