/* SPDX-License-Identifier: GPL-2.0-only */
/* The interactive screen: what it remembers, and its parts. */
#ifndef ETOP_VIEW_SCREEN_H
#define ETOP_VIEW_SCREEN_H

#include "columns.h"
#include "system/cpu.h"
#include "paint.h"

#define GRAPH_POINTS 512
#define MOST_SPOTS 128
#define ESCAPE_KEY 27

struct screen;

/* A place that can be clicked. Each line below its first adds one to @what. */
struct spot {
	struct box box;
	void (*act)(struct screen *screen, int what);
	int what;
};

enum mode {
	MODE_TABLE,
	MODE_HELP,
	MODE_SEARCH,
	MODE_FILTER,
	MODE_DELAY,
	MODE_SORT,
	MODE_COLUMNS,
	MODE_USER,
};

/* A selection in a list, and the part of the list that is in sight. */
struct place {
	int selected, first, page;
};

/* Set the first three, and zero the rest. */
struct screen {
	struct options *options;
	const struct cpu *cpu;
	const struct snapshot *snapshot;

	/* For the viewer's loop */
	bool quit, paused, reset_wanted;
	bool away; /* the module is */
	struct text message; /* until the next key */

	struct table table;
	struct place place;
	uint64_t selected_key;
	bool following; /* the selection stays with its row */
	bool detail;
	int shift; /* columns scrolled off to the left */

	enum mode mode;
	char input[LONGEST_FILTER + 1];
	bool rejected; /* the input finds nothing, or is no time */
	struct place menu_place;
	uint32_t *menu; /* columns or users */
	size_t menu_count, menu_capacity;

	struct {
		int package, zoom;
		double age_s; /* of its right edge */
	} scope;

	float graph[GRAPH_POINTS][BOOK_UNATTRIBUTED + 1]; /* the last first */
	double peak_watts;

	struct spot spots[MOST_SPOTS];
	int spot_count;
};

/* screen.c */

/* The snapshot is a new one. */
void screen_advance(struct screen *screen);

/* The options have changed. */
void screen_refill(struct screen *screen);

void screen_draw(struct screen *screen);
void screen_free(struct screen *screen);

/* A mask of SAMPLE_*: what it needs of the next snapshot. */
unsigned int screen_needs(const struct screen *screen);

void screen_select(struct screen *screen, int index);
struct row *screen_selected(const struct screen *screen);
void screen_add_spot(struct screen *screen, struct spot spot);

/* Brings the selection into the list, and into sight. */
void place_settle(struct place *place, int count, int page);

/* header.c: returns its height. */
int draw_header(struct screen *screen, int most_height);

/* body.c */
void draw_table(struct screen *screen, struct box box);

/* Those that were chosen, or else the default ones that fit. */
struct column_list screen_columns(const struct screen *screen, int width);

/* detail.c */
void draw_detail(struct screen *screen, struct box box);

/* scope.c */
void draw_scope(struct screen *screen, struct box box);

/* Returns false for a key that means nothing special to it. */
bool scope_press(struct screen *screen, int code);

/* menu.c: lists to choose from, and lines to type in. */
void menu_open(struct screen *screen, enum mode mode);
void menu_press(struct screen *screen, int code);
void draw_menu(struct screen *screen, struct box box);
void draw_menu_bar(struct screen *screen, struct pen *pen);

/* keys.c */
void screen_press(struct screen *screen, int code);
void screen_click(struct screen *screen, int y, int x);
void screen_show_view(struct screen *screen, int view);
void screen_sort_by(struct screen *screen, int column);
void draw_help(struct box box);
void draw_key_bar(struct screen *screen, struct pen *pen);
void draw_key(struct screen *screen, struct pen *pen, int code,
	      const char *name, const char *label);

/* Returns false if the key is not one that moves through a list. */
bool place_press(struct place *place, int code);

#endif
