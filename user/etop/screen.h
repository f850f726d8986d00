/* SPDX-License-Identifier: GPL-2.0-only */
/* The interactive screen. */
#ifndef ETOP_SCREEN_H
#define ETOP_SCREEN_H

#include <time.h>

#include "output.h"

/* What the user has chosen, and what drawing remembers. */
struct screen {
	bool quit;
	bool threads;
	long first_row; /* drawing brings it back into range */
	long page_rows;
	double full_scale_watts;
};

/* screen.c */

/* Returns false, with nothing changed, if there is no terminal fit for it. */
bool screen_open(void);

/* Restores the terminal. If a signal asked to quit, it then takes effect. */
void screen_close(void);

/* Waits for keys, a signal or the time limit, and acts on what came. */
void screen_wait(struct screen *screen, const struct timespec *limit);

struct key {
	int codes[3];
	const char *name, *help; /* for the bottom line, or NULL */
	void (*act)(struct screen *screen);
};

extern const struct key keys[];
extern const size_t key_count;

/* draw.c */

void screen_choose_styles(void);
void screen_draw(struct screen *screen, const struct frame *frame);

#endif
