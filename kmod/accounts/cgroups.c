// SPDX-License-Identifier: GPL-2.0-only
/* The accounts of cgroups: a tree of our own, which outlasts the kernel's. */
#include <linux/slab.h>
#include <linux/xarray.h>

#include "arch/clock.h"
#include "base/lock.h"
#include "base/ring.h"
#include "cgroups.h"

/* Marks the accounts that a survey has yet to find in the kernel's tree. */
#define UNSEEN XA_MARK_0

/* Under etop_mutex. An account stays in @accounts until it leaves @history. */
static DEFINE_XARRAY(accounts);
static struct etop_cgroup *root;
static struct etop_cgroup *history[ETOP_REMOVALS_KEPT];
static u64 nr_exits;
static LIST_HEAD(unposted);
static LIST_HEAD(ending);
static bool surveyed; /* in this round */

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

/* Returns NULL if there is no memory. */
struct etop_cgroup *etop_cgroup_open(u64 id, u64 parent_id, const char *path)
{
	size_t size = strlen(path) + 1;
	struct etop_cgroup *account;

	account = kzalloc(struct_size(account, path, size), ETOP_LOCKED_GFP);
	if (!account)
		return NULL;
	account->id = id;
	account->parent_id = parent_id;
	account->path_is_cut = size == ETOP_CGROUP_PATH_MAX;
	INIT_LIST_HEAD(&account->unposted_node);
	INIT_LIST_HEAD(&account->ending_node);
	memcpy(account->path, path, size);

	if (xa_insert(&accounts, account->id, account, ETOP_LOCKED_GFP)) {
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

void etop_cgroup_removed(struct etop_cgroup *account)
{
	note_removal(account, ending.prev);
}

/* Returns false if this round has had its survey. */
bool etop_cgroups_begin_survey(void)
{
	struct etop_cgroup *account;
	unsigned long id;

	if (surveyed)
		return false;
	surveyed = true;
	xa_for_each(&accounts, id, account) {
		if (account->phase == ETOP_TASK_ALIVE)
			xa_set_mark(&accounts, id, UNSEEN);
		cond_resched();
	}
	return true;
}

void etop_cgroup_seen(u64 id)
{
	xa_clear_mark(&accounts, id, UNSEEN);
}

/* Those that the survey has not seen were removed. */
void etop_cgroups_end_survey(void)
{
	struct list_head *last = ending.prev;
	struct etop_cgroup *account;
	unsigned long id;

	/* A child has a higher ID than its parent, and must close first. */
	xa_for_each_marked(&accounts, id, account, UNSEEN) {
		xa_clear_mark(&accounts, id, UNSEEN);
		note_removal(account, last);
		cond_resched();
	}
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
void etop_cgroups_post(u64 accounted_until)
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
		if (account->end_time > accounted_until)
			break;
		close_account(account);
		cond_resched();
	}
}

/* The hooks are in place, and the first round of accounting does the survey. */
int __init etop_cgroups_init(void)
{
	rt_mutex_lock(&etop_mutex);
	root = etop_cgroup_open(etop_cgroup_root_id(), 0, "");
	rt_mutex_unlock(&etop_mutex);
	return root ? 0 : -ENOMEM;
}

/* The hooks, the worker and the readers are gone. */
void etop_cgroups_free(void)
{
	struct etop_cgroup *account;
	unsigned long id;

	etop_cgroups_drop_changes();
	xa_for_each(&accounts, id, account)
		kfree(account);
	xa_destroy(&accounts);
}
