// SPDX-License-Identifier: GPL-2.0-only
/*
 * Probes: sources of energy, each for some devices. However they overlap, each
 * joule is booked once.
 *
 * A probe books its samples less what the probes inside it have booked, and
 * carries any shortfall, so sources of different rates yield nothing negative.
 * Of probes that overlap in any other way, one books and its rivals stand by.
 * They keep what came since it last did, in case it never does again.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "billing.h"
#include "external.h"
#include "names.h"
#include "probes.h"

#define STALE_INTERVALS 3
#define MIN_STALE_NS NSEC_PER_SEC

static struct etop_probe *slots[ETOP_PROBE_SLOTS];
static LIST_HEAD(probes);
static unsigned int nr_provided;
static u32 last_number;

#define for_each_probe(probe) list_for_each_entry(probe, &probes, node)

/* The probe with the least number from @number on. */
struct etop_probe *etop_probe_from(u64 number)
{
	struct etop_probe *probe, *found = NULL;

	lockdep_assert_held(&etop_mutex);

	for_each_probe(probe)
		if (probe->number >= number &&
		    (!found || probe->number < found->number))
			found = probe;
	return found;
}

static bool is_live(const struct etop_probe *probe)
{
	return probe->state == ETOP_PROBE_ACTIVE ||
	       probe->state == ETOP_PROBE_STANDBY;
}

/* Decides which probes book, after any change to them. */
static void elect(void)
{
	DECLARE_BITMAP(booking, ETOP_PROBE_SLOTS) = {};
	struct etop_probe *probe;

	for_each_probe(probe) {
		probe->device = NULL;
		if (!is_live(probe))
			continue;
		if (bitmap_intersects(booking, probe->rivals,
				      ETOP_PROBE_SLOTS)) {
			probe->state = ETOP_PROBE_STANDBY;
		} else {
			probe->state = ETOP_PROBE_ACTIVE;
			__set_bit(probe->slot, booking);
		}
	}
}

/* A split bills its counter whole, and a model must not add to a measurement. */
static bool can_subtract(const struct etop_probe_setup *outer,
			 const struct etop_probe_setup *inner)
{
	return outer->rank != ETOP_RANK_SPLIT &&
	       (outer->rank != ETOP_RANK_MODELLED ||
		inner->rank == ETOP_RANK_MODELLED) &&
	       etop_names_contain(outer->devices, inner->devices) &&
	       !etop_names_contain(inner->devices, outer->devices);
}

static void relate(struct etop_probe *one, struct etop_probe *other)
{
	bool inside = can_subtract(&other->setup, &one->setup);
	bool around = can_subtract(&one->setup, &other->setup);
	bool rivals =
		!inside && !around &&
		etop_names_overlap(one->setup.devices, other->setup.devices);

	__assign_bit(other->slot, one->outers, inside);
	__assign_bit(one->slot, other->outers, around);
	__assign_bit(other->slot, one->rivals, rivals);
	__assign_bit(one->slot, other->rivals, rivals);
}

/* It starts inactive. */
struct etop_probe *etop_probe_create(const struct etop_probe_setup *setup)
{
	struct list_head *after = &probes;
	struct etop_probe *probe, *other;

	lockdep_assert_held(&etop_mutex);

	if (setup->provider && (nr_provided == ETOP_PROVIDED_PROBES ||
				last_number >= INT_MAX / 2 ||
				!etop_devices_have_room(setup->devices)))
		return ERR_PTR(-ENOSPC);
	probe = kzalloc(sizeof(*probe), ETOP_BILLING_GFP);
	if (!probe)
		return ERR_PTR(-ENOMEM);

	probe->setup = *setup;
	probe->number = ++last_number;
	probe->state = ETOP_PROBE_INACTIVE;
	if (get_pid(setup->provider))
		nr_provided++;
	while (slots[probe->slot])
		probe->slot++;
	slots[probe->slot] = probe;

	for_each_probe(other) {
		relate(probe, other);
		if (other->setup.rank <= setup->rank)
			after = &other->node;
	}
	list_add(&probe->node, after);
	return probe;
}

static void destroy(struct etop_probe *probe)
{
	struct etop_probe *other;

	list_del(&probe->node);
	slots[probe->slot] = NULL;
	for_each_probe(other) {
		__clear_bit(probe->slot, other->outers);
		__clear_bit(probe->slot, other->rivals);
	}
	if (probe->setup.provider)
		nr_provided--;
	put_pid(probe->setup.provider);
	kfree(probe);
}

void etop_probe_delete(struct etop_probe *probe)
{
	lockdep_assert_held(&etop_mutex);

	destroy(probe);
	elect();
}

void etop_probes_free(void)
{
	while (!list_empty(&probes))
		destroy(list_first_entry(&probes, struct etop_probe, node));
}

void etop_probe_set_active(struct etop_probe *probe, bool active)
{
	lockdep_assert_held(&etop_mutex);

	if (active == (probe->state != ETOP_PROBE_INACTIVE))
		return;
	probe->state = active ? ETOP_PROBE_ACTIVE : ETOP_PROBE_INACTIVE;
	if (active) {
		probe->sampled_at = etop_now();
		probe->balance = 0;
	}
	elect();
}

/* Finds the devices of @probe that no booking probe inside it has. */
static void find_rest(struct etop_probe *probe, char rest[ETOP_NAME_SIZE])
{
	const struct etop_probe *inner;
	const char *name;
	size_t length = 0;
	bool taken;

	probe->derived = false;
	for_each_name(name, probe->setup.devices) {
		taken = false;
		for_each_probe(inner) {
			if (inner->state != ETOP_PROBE_ACTIVE ||
			    !test_bit(probe->slot, inner->outers))
				continue;
			probe->derived = true;
			taken |= etop_names_cover(inner->setup.devices, name);
		}
		if (!taken)
			length += scnprintf(rest + length,
					    ETOP_NAME_SIZE - length, "%s%.*s",
					    length ? "," : "",
					    (int)etop_name_length(name), name);
	}
	rest[length] = '\0';
}

/* Returns false if @probe has nowhere to book for now. */
static bool find_device(struct etop_probe *probe)
{
	char rest[ETOP_NAME_SIZE];

	if (probe->device)
		return true;
	find_rest(probe, rest);
	if (rest[0])
		probe->device = etop_device_open(rest);
	else
		probe->balance =
			0; /* it only differs from its parts by error */
	return probe->device;
}

static void tell_others(const struct etop_probe *probe,
			const struct etop_entry *entry)
{
	unsigned int slot;

	for_each_set_bit(slot, probe->outers, ETOP_PROBE_SLOTS)
		slots[slot]->balance -= entry->uj;
	for_each_set_bit(slot, probe->rivals, ETOP_PROBE_SLOTS) {
		if (slots[slot]->state == ETOP_PROBE_ACTIVE)
			continue;
		slots[slot]->balance = 0;
		slots[slot]->covered_until = entry->end;
	}
}

static bool feeds_split(const struct etop_probe *probe)
{
	return etop_external && probe->device &&
	       probe->device->class < ETOP_BILLED_CLASSES;
}

/* A window can close once every source of it has reported. */
static void feed_split(struct etop_probe *probe, u64 uj)
{
	u64 floor_uw[ETOP_BILLED_CLASSES] = {};
	struct etop_probe *other;

	etop_external_add(probe->device->class, uj);
	probe->reported = true;
	for_each_probe(other)
		if (feeds_split(other) && !other->reported)
			return;

	for_each_probe(other) {
		other->reported = false;
		/* A model's floor is known, even if it is nothing. */
		if (feeds_split(other))
			floor_uw[other->device->class] +=
				other->setup.idle_uw ?:
					other->setup.rank == ETOP_RANK_MODELLED;
	}
	etop_external_publish(floor_uw);
}

static void book(struct etop_probe *probe, struct etop_entry *entry)
{
	struct etop_device *device = probe->device;

	entry->uj = max_t(s64, probe->balance, 0);
	probe->balance -= entry->uj;
	tell_others(probe, entry);

	device->probe = probe->number;
	device->derived = probe->derived;
	etop_device_note(device, entry);

	if (probe->setup.rank == ETOP_RANK_SPLIT)
		return;
	if (entry->nr_shares || !feeds_split(probe))
		etop_device_bill(device, entry);
	if (feeds_split(probe))
		feed_split(probe, entry->nr_shares ? 0 : entry->uj);
}

/* @uj were drawn between the last sample and @now. @probe is not inactive. */
void etop_probe_add(struct etop_probe *probe, u64 uj, u64 now,
		    const struct etop_pid_share *shares, unsigned int nr_shares)
{
	u64 end = max(now, probe->sampled_at);
	struct etop_entry entry = {
		.start = clamp(probe->covered_until, probe->sampled_at, end),
		.end = end,
		.idle_uw = probe->setup.idle_uw,
		.modelled = probe->setup.rank == ETOP_RANK_MODELLED,
		.shares = shares,
		.nr_shares = nr_shares,
	};

	lockdep_assert_held(&etop_mutex);

	probe->uj += uj;
	if (entry.start > probe->sampled_at)
		uj = mul_u64_u64_div_u64(uj, end - entry.start,
					 end - probe->sampled_at);
	probe->balance += uj;
	probe->sampled_at = end;

	if (probe->state == ETOP_PROBE_STALE) {
		probe->state = ETOP_PROBE_ACTIVE;
		elect();
	}
	if (probe->state == ETOP_PROBE_ACTIVE && find_device(probe))
		book(probe, &entry);
}

static bool has_ended(struct pid *provider)
{
	struct task_struct *task;
	bool ended;

	rcu_read_lock();
	task = pid_task(provider, PIDTYPE_TGID);
	ended = !task || !atomic_read(&task->signal->live);
	rcu_read_unlock();
	return ended;
}

/* Notices the providers that have ended or fallen silent. */
void etop_probes_check(u64 now)
{
	struct etop_probe *probe, *next;
	u64 patience;

	if (!nr_provided)
		return;
	list_for_each_entry_safe(probe, next, &probes, node) {
		if (!probe->setup.provider)
			continue;
		patience = max_t(u64, STALE_INTERVALS * probe->setup.interval,
				 MIN_STALE_NS);
		if (has_ended(probe->setup.provider)) {
			etop_probe_delete(probe);
		} else if (is_live(probe) &&
			   now > probe->sampled_at + patience) {
			probe->state = ETOP_PROBE_STALE;
			elect();
		}
	}
}

static struct etop_probe *create_own(const struct etop_package *package,
				     unsigned int class)
{
	struct etop_probe_setup setup = {
		.name = "msr",
		.rank = class < ETOP_BILLED_CLASSES ? ETOP_RANK_SPLIT :
						      ETOP_RANK_COUNTER,
	};
	struct etop_probe *probe;

	snprintf(setup.devices, sizeof(setup.devices),
		 package->place.die < 0 ? "%s-%d" : "%s-%d-die-%d",
		 etop_class_names[class], package->place.socket,
		 package->place.die);
	probe = etop_probe_create(&setup);
	if (IS_ERR(probe))
		return NULL;
	etop_probe_set_active(probe, true);
	probe->sampled_at = 0;
	return probe;
}

/* The module's own counters are probes too. Brings them up to the books. */
void etop_probes_count(struct etop_package *package)
{
	unsigned long classes = etop_package_classes(package), class;
	struct etop_probe *probe;
	u64 uj;

	for_each_set_bit(class, &classes, ETOP_CLASSES) {
		probe = package->probes[class] ?: create_own(package, class);
		package->probes[class] = probe;
		uj = class < ETOP_BILLED_CLASSES ?
			     package->split.ledgers[class].total_uj :
			     package->billed.uj[ETOP_COUNTER_GPU];
		if (probe && (uj > probe->uj || !probe->sampled_at))
			etop_probe_add(probe, uj - probe->uj,
				       package->billed.time, NULL, 0);
	}
}
