// SPDX-License-Identifier: GPL-2.0-only
/* Who pays for a GPU's sample. */
#include <math.h>

#include "source.h"

#define WHOLE_WEIGHT 1e9
#define HEADROOM 2 /* the highest power seen may have been at part load */

void users_add(struct users *users, pid_t pid, double busy)
{
	struct user *least = users->list;

	if (!(busy > 0))
		return;
	for (size_t i = 0; i < users->count; i++) {
		if (users->list[i].pid == pid) {
			users->list[i].busy += busy;
			return;
		}
		if (users->list[i].busy < least->busy)
			least = &users->list[i];
	}
	if (users->count < MOST_USERS)
		users->list[users->count++] = (struct user){ pid, busy };
	else if (least->busy < busy)
		*least = (struct user){ pid, busy };
}

/* The part of a sample that the known users explain, by how @busy the GPU was. */
static double explained(const struct power_range *range,
			const struct users *users, double watts, double busy)
{
	double full_watts =
		users->full_watts > 0 ?
			fmax(users->full_watts, range->highest_watts) :
			HEADROOM * range->highest_watts;
	/*
	 * An idle card draws tens of watts, which we estimate by its lowest power
	 * so far. That may have been seen under load, so the idle part of the
	 * energy is limited to the part of the time for which the card was idle.
	 */
	double idle = fmax(fmin(range->lowest_watts / watts, 1 - busy), 0);

	/* The rest was drawn by work that cannot be seen, such as ROCm's. */
	return fmin(1 - idle, busy * full_watts / watts);
}

size_t share_out(struct power_range *range, const struct users *users,
		 double joules, double seconds,
		 struct etop_share shares[ETOP_SHARES_MAX])
{
	double watts = joules / seconds, busy = 0, part = 0;
	double watched = users->seconds ? fmin(users->seconds / seconds, 1) : 1;

	for (size_t i = 0; i < users->count; i++)
		busy += users->list[i].busy;
	if (watts > 0 && isfinite(watts)) {
		range->lowest_watts = fmin(range->lowest_watts ?: watts, watts);
		range->highest_watts = fmax(range->highest_watts, watts);
		part = explained(range, users, watts, busy * watched);
	}

	for (size_t i = 0; i < users->count; i++)
		shares[i] = (struct etop_share){
			users->list[i].pid,
			(uint32_t)lround(WHOLE_WEIGHT * part *
					 users->list[i].busy / busy)
		};
	shares[users->count] = (struct etop_share){
		0, (uint32_t)lround(WHOLE_WEIGHT * (1 - part))
	};
	return users->count + 1;
}
