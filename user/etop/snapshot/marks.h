/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Marks are the little of a snapshot that must be saved, so that a later run of
 * the program can find out what each account has gained since. They hold only
 * MEASURE_UJ, and mean something only to the same instance of the module.
 */
#ifndef ETOP_MARKS_H
#define ETOP_MARKS_H

#include "model.h"

/* These numbers are in saved files. */
enum mark_kind {
	MARK_MACHINE,
	MARK_PROCESS,
	MARK_CGROUP, /* without those below it */
	MARK_DEVICE,
};

struct mark {
	enum mark_kind kind;
	uint64_t id;
	const char *name; /* of a device or of a process's script; or "" */
	uint64_t uj;
};

void snapshot_each_mark(const struct snapshot *snapshot,
			void (*visit)(const struct mark *mark, void *context),
			void *context);

/* Makes an empty snapshot stand for the one that was taken at this time. */
void snapshot_restore(struct snapshot *snapshot, uint64_t now_ns);

/* Then it takes that one's marks, by rising id within each kind. */
void snapshot_restore_mark(struct snapshot *snapshot, const struct mark *mark);

#endif
