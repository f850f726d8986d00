/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the screen. Each uses only the state and the parts above it. */
#ifndef ETOP_VIEW_SCREEN_H
#define ETOP_VIEW_SCREEN_H

#include "state.h"

/* header.c: returns its height. */
int draw_header(struct screen *screen, int most_height);

/* body.c */
void draw_table(struct screen *screen, struct box box);

/* The columns that were chosen, or else the default ones that fit. */
struct column_list screen_columns(const struct screen *screen, int width);

/* detail.c */
void draw_detail(struct screen *screen, struct box box);

/* scope.c */
void draw_scope(struct screen *screen, struct box box);

/* Returns false for a key that means nothing special to the scope. */
bool scope_press(struct screen *screen, int code);

/* history.c: the same two for the History tab. */
void draw_history(struct screen *screen, struct box box);
bool history_press(struct screen *screen, int code);

/* menu.c: lists to choose from, lines to type in, and keys to click. */
void menu_open(struct screen *screen, int mode);
void menu_press(struct screen *screen, int code);
void draw_menu(struct screen *screen, struct box box);
void draw_menu_bar(struct screen *screen, struct pen *pen);
void draw_key(struct screen *screen, struct pen *pen, int code,
	      const char *name, const char *label);

/* keys.c */
void screen_press(struct screen *screen, int code);
void screen_click(struct screen *screen, int y, int x);
void draw_help(struct box box);
void draw_key_bar(struct screen *screen, struct pen *pen);

/* screen.c: the whole. */
void screen_draw(struct screen *screen);

#endif
