// SPDX-License-Identifier: GPL-2.0-only
/* Stressors for what plugs into the module: BPF programs and providers. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "stage.h"
#include "wild.skel.h"

#define DEVICE "other-stress"

/* An attached program holds the module, and does for a while afterwards. */
void attach_policy(void)
{
	static struct wild_bpf *policy;
	int link;

	policy = policy ?: wild_bpf__open_and_load();
	if (!policy)
		fail("cannot load the BPF policy: %m");
	if (stage->unloading)
		return;
	link = bpf_raw_tracepoint_open("etop_offer",
				       bpf_program__fd(policy->progs.wild));
	if (link < 0 && errno == ENOENT && !stage->settled_in)
		return;
	MUST(link);
	happened(BPF_ATTACHMENTS, 1);
	wait_ms(below(300));
	close(link);
	wait_ms(below(300));
}

/* The two differ only while a sample is on its way. */
struct receipts {
	atomic_ulong sent_uj;
	atomic_ulong taken_uj;
	atomic_bool started;
};

static void provide(struct receipts *receipts)
{
	struct etop_probe_options options = { .devices = DEVICE,
					      .idle_watts = below(3) };
	int probe =
		etop_probe_create(etop, "stress", &options, sizeof(options));

	if (!SERVED(probe) || !SERVED(etop_probe_activate(etop, probe)))
		return;
	for (;;) {
		/* The PIDs after its own are those of the storms. */
		struct etop_share shares[] = {
			{ getpid(), below(10) },
			{ getpid() + (pid_t)below(50), below(10) },
		};
		unsigned int uj = below(100000);

		receipts->sent_uj += uj;
		if (!SERVED(etop_probe_add(etop, probe, uj / 1e6, shares,
					   below(3))))
			return;
		receipts->taken_uj += uj;
		receipts->started = true;
	}
}

/* Returns false if the module has been reloaded. */
static bool read_accounted(uint64_t *uj)
{
	struct etop_totals sums;

	if (!SERVED(etop_get_totals(etop, &sums, sizeof(sums))))
		return false;
	*uj = or_zero(sums.total.class_uj[ETOP_CLASS_OTHER]);
	return true;
}

/* It dies in the middle of anything, and what it reported must stay. */
void kill_provider(void)
{
	static struct receipts *receipts;
	bool starved = can_starve() && one_in(4);
	uint64_t before, after;
	pid_t pid;

	receipts = receipts ?: shared_memory(sizeof(*receipts));
	*receipts = (struct receipts){ 0 };
	if (!read_accounted(&before))
		return;
	pid = fork_child();
	if (!pid) {
		if (starved)
			starve_self();
		provide(receipts);
		_exit(0);
	}
	for (int tries = 0; tries < 20 && !receipts->started; tries++)
		sleep_ms(10);
	sleep_ms(below(10));
	kill_and_reap(pid);
	if (!read_accounted(&after))
		return;

	/* Without the memory for a device, its samples wait in the probe. */
	after -= before;
	if (after != receipts->taken_uj && after != receipts->sent_uj &&
	    !(starved && after < receipts->sent_uj))
		fail("a provider reported %lu uJ, but %" PRIu64 " were counted",
		     receipts->taken_uj, after);
	happened(PROVIDERS_KILLED, receipts->started);
}
