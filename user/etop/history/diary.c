// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "diary.h"
#include "base/util.h"
#include "snapshot/names.h"
#include "snapshot/programs.h"

#define SHORTEST_GAP_S 0.5 /* less is the jitter of reading two clocks */
/* After longer unwatched, nobody knows what the charger did meanwhile. */
#define LONGEST_UNWATCHED_S 180
/* A gauge that moves by more than this at once is correcting itself. */
#define GAUGE_JUMP_PERCENT 5
/* While nothing can be written, further minutes are merged into the last one. */
#define MOST_WAITING 240

/* What was measured */

static void charge(struct slot *slot, enum grouping grouping, const char *bytes,
		   uint64_t uj)
{
	char *name = text_utf8(bytes);

	slot_charge(slot, grouping, name, (double)uj);
	free(name);
}

static void charge_processes(struct slot *slot, const struct account_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct account *process = &list->rows[i];
		uint64_t uj = or_zero(process->use.gain[MEASURE_UJ]);
		const char *user, *name = program_of(process);
		struct text program;

		if (!uj)
			continue;
		program = text_format("%.*s", comm_stem(name), name);
		user = user_name(process->task.uid);
		charge(slot, BY_PROGRAM, program.chars, uj);
		charge(slot, BY_APP,
		       *process->app ? process->app : program.chars, uj);
		if (user)
			charge(slot, BY_USER, user, uj);
	}
}

static void charge_service(struct slot *slot, const struct account *cgroup)
{
	uint64_t uj = or_zero(cgroup->cgroup.own_gain[MEASURE_UJ]);
	struct etop_workload workload;
	char *label;

	if (!uj)
		return;
	etop_name_workload(cgroup->cgroup.path, &workload, sizeof(workload));
	label = workload_label(&workload);
	charge(slot, BY_SERVICE, label ?: cgroup->cgroup.path, uj);
	free(label);
}

static void charge_devices(struct slot *slot, const struct device_tree *now,
			   const struct device_tree *before)
{
	for (size_t i = 0; i < now->count; i++) {
		const char *name = now->rows[i].device.name;
		uint64_t uj =
			or_zero(tree_leaf_gain(now, &now->rows[i], before));

		if (strcmp(name, REST_DEVICE) != 0) {
			charge(slot, BY_DEVICE, name, uj);
		} else {
			slot->rest_uj = fmin((double)uj, slot->unattributed_uj);
			slot->unattributed_uj -= slot->rest_uj;
		}
	}
}

static double gain_of(const struct snapshot *snapshot, enum machine_account id)
{
	return (double)or_zero(snapshot->machine[id].use.gain[MEASURE_UJ]);
}

static struct slot measure(const struct snapshot *now,
			   const struct snapshot *before, double seconds)
{
	struct slot slot = slot_new(SLOT_MINUTE);

	/* A machine never draws nothing, so then no source was reporting. */
	if (!gain_of(now, ACCOUNT_TOTAL))
		return slot;
	slot.seconds = seconds;
	slot.tasks_uj = gain_of(now, ACCOUNT_TASKS);
	slot.idle_uj = gain_of(now, ACCOUNT_IDLE);
	slot.unattributed_uj = gain_of(now, ACCOUNT_UNATTRIBUTED);
	slot.modelled = now->info.modelled == 1;
	slot.floor_estimated = now->info.floor_estimated == 1;
	charge_processes(&slot, &now->processes);
	charge_processes(&slot, &now->exits);
	charge_processes(&slot, &now->missed);
	for (size_t i = 0; i < now->cgroups.count; i++)
		charge_service(&slot, &now->cgroups.rows[i]);
	charge_devices(&slot, &now->tree, &before->tree);
	return slot;
}

/* Time */

/* From the last moment to the next: some time that was measured, and a gap. */
struct passage {
	const struct moment *from, *to;
	bool same_module, same_boot;
	double awake_s;
	struct slot awake, gap;
	bool has_gap;
};

/*
 * Times are counted back from the newer moment, so a clock that was set in between
 * changes the date of a slot and nothing else. A sleep comes after the time awake,
 * because a snapshot is due on waking. Any other gap comes before it.
 */
static void date(struct passage *passage, bool started)
{
	const struct moment *from = passage->from, *to = passage->to;
	double slept_s = to->asleep_s - from->asleep_s, began = from->time;
	double loaded = to->time - passage->awake_s;

	if (passage->same_boot)
		began = to->time - slept_s -
			((double)to->now_ns - (double)from->now_ns) / 1e9;
	if (passage->same_module) {
		passage->gap = slot_new(SLOT_SLEEP);
		slot_date(&passage->awake, began, to->time - slept_s);
		slot_date(&passage->gap, to->time - slept_s, to->time);
	} else {
		/* Long after booting, nobody knows how long it was off before. */
		bool ran = passage->same_boot ||
			   billions(to->now_ns) - passage->awake_s >
				   LONGEST_UNWATCHED_S;

		passage->gap = slot_new(ran ? SLOT_UNLOADED : SLOT_OFF);
		slot_date(&passage->awake, loaded, to->time);
		slot_date(&passage->gap, fmin(began, loaded), loaded);
	}
	passage->has_gap = started &&
			   passage->gap.end_time - passage->gap.start_time >
				   SHORTEST_GAP_S;
}

/* The battery */

static double percent_of(const struct battery *battery)
{
	return battery->count ? battery->percent : NAN;
}

static bool provider_reads_battery(const struct snapshot *snapshot)
{
	const struct device_row *system = tree_find(&snapshot->tree, "system");

	return system && system->device.state == ETOP_ACTIVE &&
	       system->device.stored_uj != ETOP_ABSENT;
}

static void follow_battery(struct passage *passage, const struct snapshot *now)
{
	const struct battery *from = &passage->from->battery;
	const struct battery *to = &passage->to->battery;
	struct slot *awake = &passage->awake, *gap = &passage->gap;
	double measured_uj = gain_of(now, ACCOUNT_TOTAL), between = NAN;
	double fall_uj = from->count == to->count ?
				 round(1e6 * (from->joules - to->joules)) :
				 NAN;
	bool watched = passage->awake_s <= LONGEST_UNWATCHED_S;
	bool in_use = from->in_use && to->in_use &&
		      (watched || fall_uj >= measured_uj);
	bool jumped = watched &&
		      fabs(from->percent - to->percent) > GAUGE_JUMP_PERCENT;

	if (!to->count)
		return;
	awake->full_uj = gap->full_uj = round(1e6 * to->full_joules);
	awake->start_percent = gap->start_percent = percent_of(from);
	awake->end_percent = gap->end_percent = percent_of(to);
	if (in_use || (watched && from->count))
		awake->battery_seconds = in_use ? passage->awake_s : 0;
	if (!passage->has_gap) {
		if (in_use)
			awake->drained_uj = fall_uj;
		if (in_use && measured_uj && !jumped &&
		    !provider_reads_battery(now))
			awake->unmetered_uj = fall_uj - measured_uj;
		return;
	}

	/* The level was not read between the two, so the gap takes the rest. */
	if (watched) {
		awake->drained_uj = in_use ? measured_uj : NAN;
		gap->drained_uj =
			fall_uj -
			(in_use ? fmin(measured_uj, fmax(fall_uj, 0)) : 0);
		between = percent_of(passage->same_module ? from : to);
	}
	if (passage->same_module)
		awake->end_percent = gap->start_percent = between;
	else
		gap->end_percent = awake->start_percent = between;
}

/* The charger may also have come and gone while nobody was watching. */
static bool was_unplugged(const struct passage *passage)
{
	const struct battery *from = &passage->from->battery;
	const struct battery *to = &passage->to->battery;

	return to->in_use &&
	       (!from->in_use ||
		((passage->has_gap || passage->awake_s > LONGEST_UNWATCHED_S) &&
		 to->percent - from->percent > GAUGE_JUMP_PERCENT));
}

/* The slots that wait */

static double minute_of(const struct slot *slot)
{
	return floor((slot->start_time + slot->end_time) / 2 / 60);
}

static struct slot *slot_to_extend(const struct diary *diary,
				   const struct slot *slot)
{
	struct slot *last;

	if (!diary->count || slot_is_gap(slot))
		return NULL;
	last = &diary->slots[diary->count - 1];
	if (diary->count >= MOST_WAITING && !slot_is_gap(last))
		return last;
	if (diary->open && minute_of(last) == minute_of(slot) &&
	    fabs(last->end_time - slot->start_time) < SHORTEST_GAP_S)
		return last;
	return NULL;
}

/* Takes the slot over, and returns its id. */
static int64_t append(struct diary *diary, struct slot *slot)
{
	struct slot *last = slot_to_extend(diary, slot);

	if (last) {
		slot_merge(last, slot);
		slot_free(slot);
	} else {
		diary->slots = make_room(diary->slots, &diary->capacity,
					 diary->count, sizeof(*slot));
		last = &diary->slots[diary->count++];
		*last = *slot;
		last->id = ++diary->bookmark.last_id;
	}
	diary->open = !slot_is_gap(last);
	return last->id;
}

void diary_add(struct diary *diary, const struct snapshot *now,
	       const struct snapshot *before, const struct moment *moment,
	       bool simulated)
{
	struct bookmark *bookmark = &diary->bookmark;
	const struct moment *last = &bookmark->last;
	struct passage passage = {
		.from = last,
		.to = moment,
		.same_module = bookmark->started &&
			       last->instance == moment->instance,
		.same_boot = bookmark->started &&
			     !strcmp(last->boot_id, moment->boot_id),
	};
	int64_t gap_id = 0;

	passage.awake_s = billions(
		passage.same_module ? excess(moment->now_ns, last->now_ns) :
				      or_zero(now->info.loaded_ns));
	passage.awake = measure(now, before, passage.awake_s);
	passage.awake.simulated = simulated;
	date(&passage, bookmark->started);
	follow_battery(&passage, now);

	diary->open &= passage.same_module;
	if (passage.has_gap && !passage.same_module)
		gap_id = append(diary, &passage.gap);
	if (!passage.same_boot)
		bookmark->boot_slot = bookmark->last_id + 1;
	append(diary, &passage.awake);
	if (passage.has_gap && passage.same_module)
		gap_id = append(diary, &passage.gap);

	/* A gap that lost charge was spent on battery, at least in part. */
	if (was_unplugged(&passage))
		bookmark->unplugged_slot = gap_id && passage.gap.drained_uj >
								   0 ?
						   gap_id :
						   bookmark->last_id + 1;
	diary->set_back |= bookmark->started && moment->time < last->time;
	/* No minute is partly on mains, and none holds a long catching up. */
	diary->open &= last->battery.in_use == moment->battery.in_use &&
		       passage.awake_s <= LONGEST_UNWATCHED_S;
	bookmark->last = *moment;
	bookmark->started = diary->changed = true;
}

void diary_written(struct diary *diary)
{
	size_t closed = diary->count - diary->open;

	for (size_t i = 0; i < closed; i++)
		slot_free(&diary->slots[i]);
	if (diary->open)
		diary->slots[0] = diary->slots[closed];
	diary->count = diary->open;
	diary->changed = diary->set_back = false;
}

void diary_free(struct diary *diary)
{
	diary->open = false;
	diary_written(diary);
	free(diary->slots);
}
