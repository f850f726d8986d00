// SPDX-License-Identifier: GPL-2.0-only
/*
 * The books of cgroups (v2): a tree of our own, which outlasts the kernel's.
 *
 * A hook can only note that a cgroup was made or removed, and keep it from
 * being freed. Billing then brings its account into line with it. If there were
 * too many to note, it does so for the whole tree, as when the module loads.
 */
#include <linux/cgroup.h>
#include <linux/kfifo.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "billing.h"
#include "cgroups.h"
#include "package.h"
#include "ring.h"

#define MAX_CHANGES 1024

/* Marks the accounts that a survey has yet to find in the kernel's tree. */
#define UNSEEN XA_MARK_0

/*
 * Guards the next two. Taken with interrupts off: by the hooks, inside the
 * cgroup core's locks, and by billing. Each change holds a reference.
 */
static DEFINE_RAW_SPINLOCK(changes_lock);
static DEFINE_KFIFO(changes, struct cgroup *, MAX_CHANGES);
static bool changes_lost;

/* Under etop_mutex. An account stays in @accounts until it leaves @history. */
static DEFINE_XARRAY(accounts);
static struct etop_cgroup *root;
static struct etop_cgroup *history[ETOP_REMOVALS_KEPT];
static u64 nr_exits;
static LIST_HEAD(unposted);
static LIST_HEAD(ending);
static bool needs_survey;
static bool surveyed; /* in this round */
u64 etop_lost_cgroups;

u64 etop_cgroup_id_of(struct task_struct *task)
{
	struct cgroup *cgroup;
	u64 id;

	rcu_read_lock();
	cgroup = task_dfl_cgroup(task);
	id = cgroup_id(
		cgroup->ancestors[min(cgroup->level, ETOP_MAX_CGROUP_DEPTH)]);
	rcu_read_unlock();
	return id;
}

void etop_cgroups_changed(struct cgroup *cgroup)
{
	unsigned long flags;

	if (cgroup->level > ETOP_MAX_CGROUP_DEPTH)
		return;

	raw_spin_lock_irqsave(&changes_lock, flags);
	if (kfifo_put(&changes, cgroup))
		cgroup_get(cgroup);
	else
		changes_lost = true;
	if (kfifo_len(&changes) >= MAX_CHANGES / 2)
		etop_billing_hurry();
	raw_spin_unlock_irqrestore(&changes_lock, flags);
}

/* Returns NULL if there is none. */
static struct cgroup *take_change(void)
{
	struct cgroup *cgroup;

	raw_spin_lock_irq(&changes_lock);
	if (!kfifo_get(&changes, &cgroup))
		cgroup = NULL;
	if (changes_lost) {
		changes_lost = false;
		needs_survey = true;
		etop_lost_cgroups++;
	}
	raw_spin_unlock_irq(&changes_lock);
	return cgroup;
}

struct etop_cgroup *etop_cgroup_find(u64 id)
{
	lockdep_assert_held(&etop_mutex);

	return xa_load(&accounts, id);
}

/* The account with the least ID from @id on. */
struct etop_cgroup *etop_cgroup_from(u64 id)
{
	unsigned long index = id;

	lockdep_assert_held(&etop_mutex);

	return xa_find(&accounts, &index, ULONG_MAX, XA_PRESENT);
}

/* The first exit kept at or after *@seq, which is set as by etop_ring_seek(). */
struct etop_cgroup *etop_cgroup_exit_at(u64 *seq)
{
	lockdep_assert_held(&etop_mutex);

	if (!etop_ring_seek(seq, nr_exits, ETOP_REMOVALS_KEPT))
		return NULL;
	return history[*seq % ETOP_REMOVALS_KEPT];
}

static struct etop_cgroup *parent_of(const struct etop_cgroup *account)
{
	if (account == root)
		return NULL;
	return etop_cgroup_find(account->parent_id) ?: root;
}

bool etop_cgroup_is_within(const struct etop_cgroup *account,
			   const struct etop_cgroup *top)
{
	if (top == root)
		return true;
	while (account && account != top)
		account = parent_of(account);
	return account;
}

static struct etop_cgroup *open_account(struct cgroup *cgroup)
{
	static char path[ETOP_CGROUP_PATH_MAX]; /* under etop_mutex */
	struct cgroup *parent = cgroup_parent(cgroup);
	struct etop_cgroup *account;
	size_t size;

	/* What does not fit is cut off. */
	path[0] = '\0';
	if (parent)
		cgroup_path(cgroup, path, sizeof(path));
	size = strlen(path) + 1;

	account = kzalloc(struct_size(account, path, size), ETOP_BILLING_GFP);
	if (!account)
		return NULL;
	account->id = cgroup_id(cgroup);
	account->parent_id = parent ? cgroup_id(parent) : 0;
	account->path_is_cut = size == sizeof(path);
	INIT_LIST_HEAD(&account->unposted_node);
	INIT_LIST_HEAD(&account->ending_node);
	memcpy(account->path, path, size);

	if (xa_insert(&accounts, account->id, account, ETOP_BILLING_GFP)) {
		kfree(account);
		return NULL;
	}
	return account;
}

/* Its making may be noted late, when it looks removed too. The last note wins. */
static void note_removal(struct etop_cgroup *account, struct list_head *after)
{
	if (account->phase == ETOP_TASK_ENDED || after == &account->ending_node)
		return;
	account->phase = ETOP_TASK_ENDING;
	account->end_time = etop_now();
	list_move(&account->ending_node, after);
}

/* The caller holds a reference to @cgroup. */
static void follow(struct cgroup *cgroup)
{
	struct etop_cgroup *account = etop_cgroup_find(cgroup_id(cgroup));

	/* Without its parent, its charges would skip all but the root. */
	if (!account && etop_cgroup_find(cgroup_id(cgroup_parent(cgroup))))
		account = open_account(cgroup);

	if (!account)
		needs_survey = true;
	else if (!(READ_ONCE(cgroup->self.flags) & CSS_ONLINE))
		note_removal(account, ending.prev);
}

static void survey(void)
{
	struct cgroup_subsys_state *css;
	struct etop_cgroup *account;
	struct list_head *last;
	unsigned long id;

	needs_survey = false;
	surveyed = true;
	xa_for_each(&accounts, id, account) {
		if (account->phase == ETOP_TASK_ALIVE)
			xa_set_mark(&accounts, id, UNSEEN);
		cond_resched();
	}

	/* The walk may leave RCU for as long as its place is referenced. */
	rcu_read_lock();
	css_for_each_descendant_pre(css, &cgrp_dfl_root.cgrp.self) {
		if (css->cgroup->level > ETOP_MAX_CGROUP_DEPTH ||
		    !(READ_ONCE(css->flags) & CSS_ONLINE) ||
		    !cgroup_tryget(css->cgroup))
			continue;
		rcu_read_unlock();
		/* Should its making yet fail, no hook will say so. Look again. */
		if (!etop_cgroup_find(cgroup_id(css->cgroup)))
			needs_survey = true;
		follow(css->cgroup);
		xa_clear_mark(&accounts, cgroup_id(css->cgroup), UNSEEN);
		cond_resched();
		rcu_read_lock();
		cgroup_put(css->cgroup);
	}
	rcu_read_unlock();

	/* A child has a higher ID than its parent, and must close first. */
	last = ending.prev;
	xa_for_each_marked(&accounts, id, account, UNSEEN) {
		xa_clear_mark(&accounts, id, UNSEEN);
		note_removal(account, last);
	}
}

/* Enters the cgroups that were made or removed. */
void etop_cgroups_collect(void)
{
	unsigned int budget = MAX_CHANGES;
	struct cgroup *cgroup;

	lockdep_assert_held(&etop_mutex);

	while (budget-- && (cgroup = take_change())) {
		follow(cgroup);
		cgroup_put(cgroup);
		cond_resched();
	}
	if (needs_survey && !surveyed)
		survey();
}

/* Adds to the cgroup in which a task ran. The root stands in for a lost one. */
void etop_cgroups_charge(u64 id, const struct etop_usage *usage)
{
	struct etop_cgroup *account = etop_cgroup_find(id);

	/* It may have been made since this round began. */
	if (unlikely(!account)) {
		etop_cgroups_collect();
		account = etop_cgroup_find(id) ?: root;
	}
	/* A task leaves its cgroup a little before its last run ends. */
	while (unlikely(account->phase == ETOP_TASK_ENDED))
		account = parent_of(account);

	if (list_empty(&account->unposted_node))
		list_add(&account->unposted_node, &unposted);
	etop_usage_add(&account->unposted, usage);
}

static void close_account(struct etop_cgroup *account)
{
	struct etop_cgroup **slot = &history[nr_exits % ETOP_REMOVALS_KEPT];

	list_del(&account->ending_node);
	account->phase = ETOP_TASK_ENDED;
	account->exit_seq = nr_exits++;
	if (*slot)
		kfree(xa_erase(&accounts, (*slot)->id));
	*slot = account;
}

/* Ends a round: passes charges up the tree, and closes what is paid up. */
void etop_cgroups_post(void)
{
	struct etop_cgroup *account, *next, *above;

	list_for_each_entry_safe(account, next, &unposted, unposted_node) {
		etop_usage_add(&account->own, &account->unposted);
		for (above = account; above; above = parent_of(above))
			etop_usage_add(&above->all, &account->unposted);
		account->unposted = (struct etop_usage){};
		list_del_init(&account->unposted_node);
		cond_resched();
	}
	surveyed = false;

	list_for_each_entry_safe(account, next, &ending, ending_node) {
		if (account->end_time > etop_billed_until)
			break;
		close_account(account);
	}
}

/* The hooks are in place, and the first round of billing does the survey. */
int __init etop_cgroups_init(void)
{
	mutex_lock(&etop_mutex);
	root = open_account(&cgrp_dfl_root.cgrp);
	needs_survey = true;
	mutex_unlock(&etop_mutex);
	return root ? 0 : -ENOMEM;
}

/* The hooks, the worker and the readers are gone. */
void etop_cgroups_free(void)
{
	struct etop_cgroup *account;
	struct cgroup *cgroup;
	unsigned long id;

	while ((cgroup = take_change()))
		cgroup_put(cgroup);
	xa_for_each(&accounts, id, account)
		kfree(account);
	xa_destroy(&accounts);
}
