// SPDX-License-Identifier: LGPL-2.1-only
/*
 * The accounts reach only to a counter's last update, and a window's ends fall
 * between two updates. So the caller sleeps through a few of them. That shows the
 * power of everything else, from which the sums are extrapolated to the instant.
 * Whatever is idle meanwhile, such as the caller, needs no correction and is exact.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checkpoint.h"

#define TRIES 3

/* RAPL's period and a tick, and enough of those to tell a rate from noise. */
#define UPDATE_NS (1100 * NS_PER_MS / 1000)
#define WATCH_NS (4 * NS_PER_MS)

void libetop_checkpoint_free(struct checkpoint *checkpoint)
{
	free(checkpoint->parts.all);
	checkpoint->parts = (struct parts){ 0 };
}

static bool is_same(const struct part *a, const struct part *b)
{
	return a->shown.kind == b->shown.kind &&
	       !strcmp(a->shown.name, b->shown.name);
}

const struct part *libetop_checkpoint_part(const struct checkpoint *checkpoint,
					   const struct part *part,
					   size_t index)
{
	const struct parts *parts = &checkpoint->parts;

	for (size_t i = 0; i < parts->count; i++)
		if (is_same(&parts->all[(index + i) % parts->count], part))
			return &parts->all[(index + i) % parts->count];
	return NULL;
}

/* Returns 1, as the lists do. */
static int add_part(struct parts *parts, struct part part, const char *name)
{
	struct part *all =
		reallocarray(parts->all, parts->count + 1, sizeof(*all));

	if (!all)
		return -ENOMEM;
	snprintf(part.shown.name, sizeof(part.shown.name), "%s", name);
	parts->all = all;
	all[parts->count++] = part;
	return 1;
}

static struct part part_of_cpu(enum etop_part_kind kind, bool measured,
			       uint64_t uj)
{
	return (struct part){
		.shown = { .kind = kind,
			   .origin = measured ? ETOP_MEASURED : ETOP_DERIVED,
			   .uj = uj },
		.energy_class = ETOP_CLASS_CPU,
	};
}

/* From the reply at hand. */
static int add_domains(const struct etop *etop, struct parts *parts)
{
	struct attrs rest = etop->reply.attrs;
	struct nlattr *attr;
	struct row row;
	int err;

	while ((attr = take_next(&rest, ETOP_A_DOMAIN))) {
		err = libetop_decode(&libetop_domain, libetop_nested(attr),
				     &row);
		if (!err)
			err = add_part(parts,
				       part_of_cpu(ETOP_PART_DOMAIN, true,
						   row.domain.uj),
				       row.domain.name);
		if (err < 0)
			return err;
	}
	return 0;
}

static int add_devices(struct etop *etop, struct parts *parts)
{
	struct etop_cursor cursor = { 0 };
	struct etop_device device;
	int got = 1;

	while (got > 0 && (got = etop_next_device(etop, 0, &cursor, &device,
						  sizeof(device))) > 0) {
		struct part part = {
			.shown = { .kind = ETOP_PART_DEVICE,
				   .origin = device.origin,
				   .uj = device.uj },
			.depth = device.depth,
			.energy_class = device.energy_class,
			.silent = !device.partial &&
				  device.state != ETOP_ACTIVE,
		};

		/* It speaks for its ancestors too. */
		for (size_t i = parts->count, depth = part.depth;
		     i-- && device.state == ETOP_ACTIVE && depth;) {
			if ((size_t)parts->all[i].depth < depth) {
				parts->all[i].silent = false;
				depth--;
			}
		}
		got = add_part(parts, part, device.name);
	}
	return got;
}

static int add_to_type(struct parts *parts, const struct etop_core *core)
{
	struct part more =
		part_of_cpu(ETOP_PART_CORE_TYPE, core->measured, core->uj);

	for (size_t i = 0; i < parts->count; i++) {
		struct part *sum = &parts->all[i];

		if (!sum->cores || sum->core_type != core->type)
			continue;
		sum->cores++;
		sum->shown.origin |= more.shown.origin;
		if (__builtin_add_overflow(sum->shown.uj, core->uj,
					   &sum->shown.uj))
			sum->shown.uj = ETOP_ABSENT;
		return 1;
	}
	more.core_type = core->type;
	more.cores = 1;
	return add_part(parts, more, core_type_name(core->type) ?: "all");
}

int libetop_add_cores(struct etop *etop, struct parts *parts)
{
	struct etop_cursor cursor = { 0 };
	struct etop_core core;
	char name[32];
	int got = 1;

	while (got > 0 &&
	       (got = etop_next_core(etop, &cursor, &core, sizeof(core))) > 0) {
		snprintf(name, sizeof(name), "core-%d", core.cpu);
		got = add_to_type(parts, &core);
		if (got > 0)
			got = add_part(parts,
				       part_of_cpu(ETOP_PART_CORE,
						   core.measured, core.uj),
				       name);
	}
	return got;
}

static void set_energy(struct checkpoint *checkpoint, enum sum sum,
		       const struct etop_energy *energy)
{
	memcpy(&checkpoint->sums[sum], energy->class_uj,
	       sizeof(energy->class_uj));
}

static void set_scope(struct checkpoint *checkpoint, const struct row *row,
		      const struct etop_energy *energy, uint64_t runtime_ns)
{
	set_energy(checkpoint, SUM_ENERGY, energy);
	checkpoint->sums[SUM_RUNTIME] = runtime_ns;
	checkpoint->sums[SUM_CYCLES] = row->cycles;
	checkpoint->sums[SUM_CLOCKED] = row->clocked_ns;
}

static int read_account(struct etop *etop, struct scope *scope,
			struct checkpoint *checkpoint)
{
	struct row row;
	int err = libetop_ask_account(etop, &scope->request, &row);

	if (err)
		return err;
	if (scope->request.path) {
		checkpoint->id = row.cgroup.id;
		checkpoint->phase = row.cgroup.phase;
		checkpoint->confidence = row.cgroup.confidence;
		checkpoint->sums[SUM_UNCERTAINTY] = row.cgroup.uncertainty_uj;
		set_scope(checkpoint, &row, &row.cgroup.energy,
			  row.cgroup.runtime_ns);
	} else {
		checkpoint->id = row.task.id;
		checkpoint->phase = row.task.phase;
		checkpoint->confidence = row.task.confidence;
		checkpoint->sums[SUM_UNCERTAINTY] = row.task.uncertainty_uj;
		set_scope(checkpoint, &row, &row.task.energy,
			  row.task.runtime_ns);
	}
	return libetop_subtract_elders(etop, scope, checkpoint);
}

/* The lists are calls of their own, but must not extend the time limit. */
static int read_parts(struct etop *etop, struct checkpoint *checkpoint)
{
	int64_t call_start_ns = etop->call_start_ns;
	struct tree *being_listed = etop->tree;
	struct row row;
	int err;

	etop->tree = NULL;
	err = add_devices(etop, &checkpoint->parts);
	if (!err)
		err = libetop_add_cores(etop, &checkpoint->parts);
	libetop_free_tree(etop->tree);
	etop->tree = being_listed;
	etop->call_start_ns = call_start_ns;
	return err ? err :
		     libetop_ask_machine(etop, ETOP_CMD_GET_TOTALS,
					 &libetop_envelope, &row);
}

static int read_machine(struct etop *etop, struct checkpoint *checkpoint)
{
	struct row row;
	int err = libetop_ask_machine(etop, ETOP_CMD_GET_TOTALS,
				      &libetop_totals, &row);

	if (err)
		return err;
	set_scope(checkpoint, &row, &row.totals.total, row.runtime_ns);
	set_energy(checkpoint, SUM_TOTAL, &row.totals.total);
	set_energy(checkpoint, SUM_IDLE, &row.totals.idle);
	set_energy(checkpoint, SUM_TASKS, &row.totals.live);
	for (int class = 0; class < ETOP_CLASSES; class ++)
		checkpoint->sums[SUM_TASKS + class] +=
			or_zero(row.totals.exited.class_uj[class]);
	return add_domains(etop, &checkpoint->parts);
}

static struct envelope last_envelope(const struct etop *etop)
{
	struct row row;

	libetop_decode(&libetop_envelope, etop->reply.attrs, &row);
	return row.envelope;
}

/* It takes several requests, and is taken again if the accounts moved meanwhile. */
static int checkpoint_now(struct etop *etop, struct scope *scope,
			  struct checkpoint *checkpoint)
{
	int err, tries = TRIES;

	do {
		libetop_checkpoint_free(checkpoint);
		*checkpoint = (struct checkpoint){ .phase = ETOP_ALIVE,
						   .confidence = -1 };
		err = read_machine(etop, checkpoint);
		if (err)
			return err;
		checkpoint->metered_ns = last_envelope(etop).metered_ns;
		err = scope->request.command ?
			      read_account(etop, scope, checkpoint) :
			      read_parts(etop, checkpoint);
		if (err)
			return err;
		checkpoint->now_ns = last_envelope(etop).now_ns;
	} while (last_envelope(etop).metered_ns != checkpoint->metered_ns &&
		 --tries);
	return 0;
}

/*
 * Sleeps for @pause_ns, and then until the accounts reach past *@time_ns. With 0,
 * that is set to when the call began, by the module's clock, which need not be ours.
 */
static int checkpoint_after(struct etop *etop, struct scope *scope,
			    int64_t pause_ns, uint64_t *time_ns,
			    struct checkpoint *checkpoint)
{
	int err = libetop_pause_for(etop, pause_ns);
	struct row row;

	while (!err) {
		err = libetop_ask_machine(etop, ETOP_CMD_GET_TOTALS,
					  &libetop_envelope, &row);
		if (err)
			break;
		if (!*time_ns)
			*time_ns = row.envelope.now_ns -
				   (libetop_now_ns() - etop->call_start_ns);
		if (row.envelope.metered_ns > *time_ns)
			return checkpoint_now(etop, scope, checkpoint);
		err = libetop_pause(etop);
	}
	return err;
}

static void move(uint64_t *value, double by)
{
	if (*value != ETOP_ABSENT)
		*value = -by < (double)*value ? *value + (int64_t)by : 0;
}

/* "system" is the sum of the classes, whichever of them have moved. */
void libetop_sum_system(struct parts *parts)
{
	struct part *system = NULL;

	for (size_t i = 0; i < parts->count; i++) {
		struct part *part = &parts->all[i];

		if (part->shown.kind != ETOP_PART_DEVICE ||
		    part->shown.uj == ETOP_ABSENT)
			continue;
		if (!part->depth) {
			system = part;
			system->shown.uj = 0;
		} else if (system && part->depth == 1) {
			system->shown.uj += part->shown.uj;
		}
	}
}

static double step_of(const struct checkpoint *first, const struct part *part,
		      size_t index)
{
	const struct part *earlier =
		libetop_checkpoint_part(first, part, index);

	return earlier ? (double)(part->shown.uj - or_zero(earlier->shown.uj)) :
			 0;
}

/* How far the counters of the integrated GPUs within a device have moved. */
static double gpu_step(const struct checkpoint *last,
		       const struct checkpoint *first, const char *device)
{
	size_t length = strlen(device);
	double step = 0;

	for (size_t i = 0; i < last->parts.count; i++) {
		const struct part *part = &last->parts.all[i];

		if (part->shown.kind == ETOP_PART_DOMAIN &&
		    !strncmp(part->shown.name, device, length) &&
		    strchr("-", part->shown.name[length]))
			step += step_of(first, part, i);
	}
	return step;
}

/*
 * Moves @last to @time_ns, at the rate since @first. Providers report in lumps,
 * which tell no rate, so only what the CPU's counters measure is moved.
 */
static void carry_all(struct checkpoint *last, const struct checkpoint *first,
		      bool of_machine, uint64_t time_ns)
{
	double steps = (double)(int64_t)(time_ns - last->metered_ns) /
		       (double)(last->metered_ns - first->metered_ns);
	double gpu = gpu_step(last, first, "gpu") * steps;

	/* Cycles stay with their time, so that their ratio is a real frequency. */
	for (int i = 0; i < SUM_CYCLES; i++) {
		bool of_scope = i < SUM_TOTAL || i >= SUM_RUNTIME;

		/* What has ended keeps its final value. */
		if ((!of_scope || last->phase == ETOP_ALIVE) &&
		    (i >= SUM_RUNTIME || i % ETOP_CLASSES <= ETOP_CLASS_DRAM))
			move(&last->sums[i],
			     (double)(int64_t)(last->sums[i] -
					       or_zero(first->sums[i])) *
				     steps);
	}
	move(&last->sums[SUM_TOTAL + ETOP_CLASS_GPU], gpu);
	if (of_machine)
		move(&last->sums[SUM_ENERGY + ETOP_CLASS_GPU], gpu);

	/* Backwards, since the domains come first and the GPUs go by them. */
	for (size_t i = last->parts.count; i--;) {
		struct part *part = &last->parts.all[i];

		if (part->energy_class == ETOP_CLASS_GPU)
			move(&part->shown.uj,
			     gpu_step(last, first, part->shown.name) * steps);
		else if (part->energy_class != ETOP_CLASS_OTHER)
			move(&part->shown.uj, step_of(first, part, i) * steps);
	}
	libetop_sum_system(&last->parts);
	last->now_ns = time_ns;
}

int libetop_checkpoint(struct etop *etop, struct scope *scope,
		       enum instant instant, struct checkpoint *last)
{
	struct checkpoint first = { 0 };
	uint64_t called_ns = 0, later_ns;
	int err;

	if (instant == INSTANT_LAST_UPDATE)
		return checkpoint_now(etop, scope, last);

	err = checkpoint_after(etop, scope, UPDATE_NS, &called_ns, &first);
	/* Packages may be out of step, and each must have moved again. */
	later_ns = first.metered_ns + WATCH_NS - UPDATE_NS;
	if (later_ns < first.now_ns)
		later_ns = first.now_ns;
	if (!err)
		err = checkpoint_after(etop, scope, WATCH_NS, &later_ns, last);
	if (!err && last->id != first.id)
		err = -ESRCH;
	if (!err)
		carry_all(last, &first, !scope->request.command,
			  instant == INSTANT_CALL ? called_ns : last->now_ns);
	libetop_checkpoint_free(&first);

	/* The last charges of a process come after it has exited. */
	while (!err && instant == INSTANT_CALL && last->phase == ETOP_ENDING)
		err = libetop_pause(etop) ?: read_account(etop, scope, last);
	return err;
}
