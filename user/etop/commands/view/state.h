/* SPDX-License-Identifier: GPL-2.0-only */
/* What the interactive screen remembers. Its parts all build on this. */
#ifndef ETOP_VIEW_STATE_H
#define ETOP_VIEW_STATE_H

#include "system/cpu.h"
#include "system/tariff.h"
#include "paint.h"
#include "signals.h"
#include "summary.h"

#define GRAPH_POINTS 512
#define MOST_SPOTS 128
#define ESCAPE_KEY 27

struct screen;

/* A place that can be clicked. Each line below its first adds one to @what. */
struct spot {
	struct box box;
	void (*act)(struct screen *screen, int what); /* NULL: @what is a key */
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
	MODE_SIGNAL,
};

/* A selection in a list, and the part of the list that is in sight. */
struct place {
	int selected, first, page;
};

struct history {
	int period; /* steps from the usual length */
	int back; /* how many of those lengths ago */
	int regrouped; /* steps from the usual grouping */
	int first; /* the first line in sight */

	/* The report as it was last read, and for what room. */
	struct history_line {
		enum style style;
		char *text;
	} * lines;
	size_t count, capacity;
	double read_s;
	struct box box;
};

/* Has the report read again when it is next drawn. */
void history_forget(struct history *history);

/* Set the first four, and zero the rest. */
struct screen {
	struct options *options;
	const struct cpu *cpu;
	const struct snapshot *snapshot;
	const struct tariff *tariff; /* or NULL */

	/* For the viewer's loop */
	bool quit, paused, reset_wanted;
	int signal_wanted; /* for the targets; 0 for none */
	struct targets targets;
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
	uint32_t *menu; /* columns, users or signals */
	size_t menu_count, menu_capacity;

	struct {
		int package, zoom;
		double age_s; /* of its right edge */
	} scope;

	struct history history;

	float graph[GRAPH_POINTS][SUMMARY_PARTS]; /* the last first */
	double peak_watts;

	struct spot spots[MOST_SPOTS];
	int spot_count;
};

/* Call this when the snapshot is a new one. */
void screen_advance(struct screen *screen);

/* Call this when the options have changed. */
void screen_refill(struct screen *screen);

void screen_free(struct screen *screen);

/* A mask of SAMPLE_*: what it needs of the next snapshot. */
unsigned int screen_needs(const struct screen *screen);

void screen_select(struct screen *screen, int index);
struct row *screen_selected(const struct screen *screen);
void screen_show_view(struct screen *screen, int view);
void screen_add_spot(struct screen *screen, struct spot spot);

/* Sorts by the column, or inverts the order if it is sorted so already. */
void screen_sort_by(struct screen *screen, int column);

/* Brings the selection into the list, and into sight. */
void place_settle(struct place *place, int count, int page);

/* Returns false if the key is not one that moves through a list. */
bool place_press(struct place *place, int code);

#endif
