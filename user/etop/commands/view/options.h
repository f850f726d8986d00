/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user has chosen: by flags at first, and by keys on the screen. */
#ifndef ETOP_VIEW_OPTIONS_H
#define ETOP_VIEW_OPTIONS_H

#include <sys/types.h>

#include "views.h"

#define MOST_PIDS 64
#define LONGEST_FILTER 127
#define SHORTEST_DELAY_S 0.01
#define LONGEST_DELAY_S 86400
#define ANY_USER ((uid_t)-1)

enum format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
};

struct options {
	bool batch;
	enum format format;
	bool help, help_columns, version;
	long frames; /* 0 for no end */
	double delay_s;

	enum view_id view;
	bool named[VIEWS]; /* JSON lists all that were asked for */
	struct column_list columns[VIEWS]; /* empty for the default */
	const char *columns_text, *sort_text; /* read once the view is known */
	enum column_id sort;
	bool rising;
	bool share_idle;

	size_t pid_count; /* 0 for all */
	pid_t pids[MOST_PIDS];
	uid_t user;
	bool hide_kernel;
	char filter[LONGEST_FILTER + 1];
};

/* Returns 0, or EXIT_USAGE after saying why. */
int options_parse(struct options *options, int argc, char **argv);

/* Returns false, with nothing changed, if the text is no such time. */
bool options_set_delay(struct options *options, const char *text);

/* In the column's usual direction. */
void options_sort_by(struct options *options, enum column_id column);

bool options_select(const struct options *options, pid_t pid);

void options_print_columns(enum view_id view);

#endif
