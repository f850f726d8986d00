/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Snapshots of the module's figures, and the rates between two of them. This
 * neither asks the module nor prints. A rate that is not known is NaN.
 */
#ifndef ETOP_MODEL_H
#define ETOP_MODEL_H

#include <stdbool.h>

#include <etop.h>

#include "text.h"

/* The total is the sum of the rest. */
enum book {
	BOOK_TOTAL,
	BOOK_PROCESSES,
	BOOK_EXITED,
	BOOK_IDLE,
	BOOK_UNATTRIBUTED,
	BOOK_OTHER, /* live processes without a row, as in another container */
	BOOKS
};

extern const char *const book_names[BOOKS];

/* NULL if it is absent. */
const char *confidence_name(int32_t confidence);

struct figure {
	uint64_t uj;
	double watts;
};

struct task_row {
	struct etop_task task;
	double watts;
	double cpus; /* how many it kept busy */
};

struct domain_row {
	struct etop_domain domain;
	double watts;
};

struct task_list {
	struct task_row *rows;
	size_t count, capacity;
	bool taken;
};

struct snapshot {
	struct etop_totals totals;
	struct etop_package *packages;
	size_t package_count, package_capacity;
	struct domain_row *domains;
	size_t domain_count, domain_capacity;
	struct task_list processes;
	struct task_list threads;

	double seconds; /* since the one before */
	struct figure books[BOOKS];
};

/* Empties it, and keeps its memory for the next use. */
void snapshot_clear(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

void snapshot_add_package(struct snapshot *snapshot,
			  const struct etop_package *package);
void snapshot_add_domain(struct snapshot *snapshot,
			 const struct etop_domain *domain);
void task_list_add(struct task_list *list, const struct etop_task *task);

/*
 * Works out the books and rates of a filled snapshot, and sorts its tasks by
 * account. The one before has been through this too, or is empty.
 */
void snapshot_finish(struct snapshot *snapshot, const struct snapshot *before);

/* What a reader must know to trust the figures. Returns how many there are. */
#define MOST_NOTICES 3
size_t snapshot_notices(const struct snapshot *snapshot,
			struct text notices[MOST_NOTICES]);

#endif
