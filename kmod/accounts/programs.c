// SPDX-License-Identifier: GPL-2.0-only
/*
 * The totals of ended processes by name and user, which outlast the history of
 * exits. All under etop_mutex.
 *
 * A process counts once for each PID namespace that it was visible in. So a reader
 * gets the totals of its own namespace as they are, and those of a container can
 * be dropped when it ends.
 */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/list_sort.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "base/lock.h"
#include "programs.h"

/* A table with more names than this keeps only the most expensive. */
#define MOST_NAMES (ETOP_PROGRAMS_KEPT / 3 * 4)
#define MOST_REMAINDERS 1024

struct table {
	struct list_head totals;
	unsigned int names, remainders;
	u64 next_seq;
};

/* Two, so that what containers keep for themselves takes no room from the host. */
static struct table host = { .totals = LIST_HEAD_INIT(host.totals) };
static struct table nested = { .totals = LIST_HEAD_INIT(nested.totals) };

static DEFINE_HASHTABLE(totals, 12);

/* Users choose the names, and must not be able to make them collide. */
static u32 secret __ro_after_init;

static struct table *table_of(const struct pid_namespace *ns)
{
	return ns->level ? &nested : &host;
}

static u32 hash_of(const struct etop_program_key *key)
{
	return jhash2((const u32 *)key, sizeof(*key) / sizeof(u32), secret);
}

static struct etop_program_total *find(const struct etop_program_key *key)
{
	struct etop_program_total *total;

	hash_for_each_possible(totals, total, hash_node, hash_of(key))
		if (!memcmp(&total->key, key, sizeof(*key)))
			return total;
	return NULL;
}

static unsigned int *count_of(const struct etop_program_total *total)
{
	struct table *table = table_of(total->key.ns);

	return total->key.named ? &table->names : &table->remainders;
}

static void note_change(struct etop_program_total *total)
{
	struct table *table = table_of(total->key.ns);

	total->seq = table->next_seq++;
	list_move_tail(&total->node, &table->totals);
}

static void enlist(struct etop_program_total *total,
		   const struct etop_program_key *key)
{
	total->key = *key;
	hash_add(totals, &total->hash_node, hash_of(key));
	++*count_of(total);
	note_change(total);
	total->id = total->seq;
}

static void delist(struct etop_program_total *total)
{
	hash_del(&total->hash_node);
	--*count_of(total);
	list_del_init(&total->node);
}

static void drop(struct etop_program_total *total)
{
	delist(total);
	put_pid_ns(total->key.ns);
	kfree(total);
}

static void add(struct etop_program_total *total,
		const struct etop_usage *usage, u64 processes, u64 next_exit)
{
	etop_usage_add(&total->usage, usage);
	total->processes += processes;
	total->next_exit = max(total->next_exit, next_exit);
	note_change(total);
}

/* Moves a program into its user's remainder, or makes it that. */
static void fold(struct etop_program_total *total)
{
	struct etop_program_key key = { .ns = total->key.ns,
					.uid = total->key.uid };
	struct etop_program_total *remainder = find(&key);

	if (!remainder && table_of(key.ns)->remainders >= MOST_REMAINDERS) {
		key.uid = INVALID_UID;
		remainder = find(&key);
	}
	if (remainder) {
		add(remainder, &total->usage, total->processes,
		    total->next_exit);
		drop(total);
	} else {
		delist(total);
		enlist(total, &key);
	}
}

static const struct etop_program_total *total_at(const struct list_head *node)
{
	return list_entry(node, struct etop_program_total, node);
}

static u64 worth(const struct etop_program_total *total)
{
	return total->key.named ? etop_usage_uj(&total->usage) : U64_MAX;
}

static int by_worth(void *unused, const struct list_head *a,
		    const struct list_head *b)
{
	return worth(total_at(a)) > worth(total_at(b));
}

static int by_seq(void *unused, const struct list_head *a,
		  const struct list_head *b)
{
	return total_at(a)->seq > total_at(b)->seq;
}

/* A namespace ends with its first process, and can then have no reader. */
static bool has_ended(const struct pid_namespace *ns)
{
	return !(data_race(ns->pid_allocated) & PIDNS_ADDING);
}

static void drop_ended_namespaces(void)
{
	struct etop_program_total *total, *next;

	list_for_each_entry_safe(total, next, &nested.totals, node)
		if (has_ended(total->key.ns))
			drop(total);
}

/*
 * Folding many at once pays for the sorting, and gives a new program the time to
 * add up to something before it is compared with the others.
 */
static void make_room(struct table *table)
{
	if (table->names <= MOST_NAMES)
		return;
	list_sort(NULL, &table->totals, by_worth);
	while (table->names > ETOP_PROGRAMS_KEPT)
		fold(list_first_entry(&table->totals, struct etop_program_total,
				      node));
	cond_resched();
	list_sort(NULL, &table->totals, by_seq);
}

/* Makes an empty one if need be. NULL if there is no memory for that. */
static struct etop_program_total *total_for(const struct etop_process *process,
					    struct pid_namespace *ns)
{
	struct etop_program_key key = { .ns = ns,
					.uid = process->uid,
					.named = true };
	struct etop_program_total *total;

	strscpy_pad(key.comm, process->comm, sizeof(key.comm));
	total = find(&key);
	if (total)
		return total;

	total = kzalloc(sizeof(*total), ETOP_LOCKED_GFP);
	if (!total)
		return NULL;
	INIT_LIST_HEAD(&total->node);
	get_pid_ns(ns);
	enlist(total, &key);
	return total;
}

/* If it fails, with -ENOMEM, the process counts nowhere yet. */
int etop_programs_add(const struct etop_process *process, u64 exit_seq)
{
	struct etop_program_total *found[MAX_PID_NS_LEVEL + 1];
	struct pid_namespace *ns;
	unsigned int count = 0;

	lockdep_assert_held(&etop_mutex);

	for (ns = ns_of_pid(process->pid); ns; ns = ns->parent) {
		if (has_ended(ns))
			continue;
		found[count] = total_for(process, ns);
		if (!found[count++])
			return -ENOMEM;
	}
	while (count--)
		add(found[count], &process->usage, 1, exit_seq + 1);

	/* The first process of a namespace may never have had an account. */
	if (is_child_reaper(process->pid) || !(exit_seq % ETOP_EXITS_KEPT))
		drop_ended_namespaces();
	make_room(&host);
	make_room(&nested);
	return 0;
}

/* The first from @node on that the caller sees, and that has a process. */
static const struct etop_program_total *visible(const struct list_head *node)
{
	const struct pid_namespace *ns = task_active_pid_ns(current);

	for (; node != &table_of(ns)->totals; node = node->next)
		if (total_at(node)->key.ns == ns && total_at(node)->processes)
			return total_at(node);
	return NULL;
}

/* It searches from the end, where a reader that keeps its cursor is. */
const struct etop_program_total *etop_programs_from(u64 seq)
{
	const struct list_head *head =
		&table_of(task_active_pid_ns(current))->totals;
	const struct list_head *node = head;

	lockdep_assert_held(&etop_mutex);

	while (node->prev != head && total_at(node->prev)->seq >= seq)
		node = node->prev;
	return visible(node);
}

const struct etop_program_total *
etop_programs_after(const struct etop_program_total *total)
{
	return visible(total->node.next);
}

/* The number that the next change will have. */
u64 etop_programs_end(void)
{
	return table_of(task_active_pid_ns(current))->next_seq;
}

void __init etop_programs_init(void)
{
	secret = get_random_u32();
}

void etop_programs_free(void)
{
	struct etop_program_total *total;
	struct hlist_node *next;
	unsigned int bucket;

	hash_for_each_safe(totals, bucket, next, total, hash_node)
		drop(total);
}
