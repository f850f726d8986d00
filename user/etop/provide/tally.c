// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "tally.h"

#define WHOLE_WEIGHT 1e9
#define LONGEST_GAP_S 10
#define LONGEST_GAP_INTERVALS 3

double longest_gap_s(const struct source *source)
{
	return fmax(LONGEST_GAP_S,
		    LONGEST_GAP_INTERVALS * (source->interval_ms / 1e3));
}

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

/*
 * A card draws tens of watts at rest, which a process that barely uses it must
 * not pay. So nobody is billed for its lowest power yet, but for no larger a part
 * than it was idle: that power may have been seen under load.
 */
static void share(struct tally *tally, const struct users *users,
		  struct sample *sample)
{
	double watts = sample->joules / sample->seconds, busy = 0, nobody;

	if (watts > 0 && (!tally->lowest_watts || watts < tally->lowest_watts))
		tally->lowest_watts = watts;
	for (size_t i = 0; i < users->count; i++)
		busy += users->list[i].busy;
	nobody = busy ? fmax(fmin(tally->lowest_watts / watts, 1 - busy), 0) :
			1;

	for (size_t i = 0; i < users->count; i++)
		sample->shares[i] = (struct etop_share){
			users->list[i].pid,
			(uint32_t)(WHOLE_WEIGHT * (1 - nobody) *
				   users->list[i].busy / busy)
		};
	sample->shares[users->count] =
		(struct etop_share){ 0, (uint32_t)(WHOLE_WEIGHT * nobody) };
	sample->share_count = users->count + 1;
}

bool tally_take(struct tally *tally, const struct reading *reading,
		struct sample *sample)
{
	sample->seconds = tally->started ? reading->time_s - tally->time_s :
					   NAN;
	sample->share_count = 0;
	if (!isnan(reading->joules))
		sample->joules = reading->joules;
	else if (!isnan(reading->total_joules) && tally->started)
		sample->joules = reading->total_joules - tally->total_joules;
	else if (sample->seconds >= 0 &&
		 sample->seconds <= tally->longest_gap_s)
		sample->joules = reading->watts * sample->seconds;
	else
		sample->joules = NAN;

	tally->started = true;
	tally->time_s = reading->time_s;
	tally->total_joules = reading->total_joules;
	if (!(sample->joules >= 0))
		return false;
	if (reading->users.known)
		share(tally, &reading->users, sample);
	return true;
}
