/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a row that are drawn rather than written. */
#ifndef ETOP_VIEW_CELLS_H
#define ETOP_VIEW_CELLS_H

#include "base/scale.h"
#include "table.h"

/* The lines that lead to a row in a tree. The caller frees it. */
char *row_branches(const struct row *row);

/* What follows its name, such as " (312 ended)". */
struct text row_note(const struct row *row);

/* So many columns wide, up to USE_HISTORY. The caller frees it. */
char *row_sparkline(const struct table *table, const struct row *row,
		    int width);

#endif
