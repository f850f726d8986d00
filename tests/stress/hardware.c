// SPDX-License-Identifier: GPL-2.0-only
/* Stressors for CPUs and counters. */
#include "stage.h"

/* More than the module waits before it gives a counter up. */
#define LONG_STALL_MS 3500

/* Modulo 2^32, so far back that no power could explain it. */
#define STEP_BACK (1U << 30)

static void unplug(int first, int count, enum event event)
{
	int offset = (int)below(count);

	for (int i = 0; i < count; i++)
		set_cpu_online(first + (i + offset) % count, false);
	happened(event, 1);
	wait_ms(below(500));
	offset = (int)below(count);
	for (int i = 0; i < count; i++)
		set_cpu_online(first + (i + offset) % count, true);
	wait_ms(below(1000));
}

/* The second package has the upper half of the CPUs. */
void unplug_cpus(void)
{
	static bool whole_socket;
	int cpus = cpu_count();

	whole_socket = !whole_socket;
	if (whole_socket)
		unplug(cpus / 2, cpus / 2, SOCKET_UNPLUGS);
	else
		unplug(1 + (int)below(cpus - 1), 1, CPU_UNPLUGS);
}

static struct true_domain any_domain(void)
{
	struct true_domain domains[SIM_MAX_DOMAINS];

	return domains[below(true_domains(domains))];
}

/* Returns false if etop is not following the counter. Refreshes @domain. */
static bool is_seen_to_move(struct true_domain *domain)
{
	uint64_t before = true_domain(domain->package, domain->kind).seen_uj;

	for (int tries = 0; tries < 50 && wait_ms(10); tries++) {
		*domain = true_domain(domain->package, domain->kind);
		if (domain->seen_uj > before)
			return true;
	}
	return false;
}

/*
 * A reset from near the top would be a believable wrap, and so would any step
 * after a long silence. So a moving counter jumps down until it can be reset.
 */
static void jump_and_reset(void)
{
	struct true_domain domain = any_domain();
	enum event event = JUMPS;

	if (!is_seen_to_move(&domain))
		return;
	while (event != RESETS) {
		uint32_t raw = (uint32_t)domain.raw - STEP_BACK;

		if (raw + STEP_BACK / 2 < STEP_BACK) {
			raw = 1;
			event = RESETS;
		}
		sim("raw %d %s %u", domain.package, domain.name, raw);
		if (!is_seen_to_move(&domain))
			return;
		happened(event, 1);
	}
}

/* The module counts the faults. One at loading would cost it the domain. */
static void fault(void)
{
	struct true_domain domain = any_domain();

	if (!stage->settled_in)
		return;
	sim("fault %d %s %u", domain.package, domain.name, 1U << below(10));
	wait_ms(below(500));
	sim("fault %d %s 0", domain.package, domain.name);
}

/* The module counts the long ones. */
static void stall(unsigned int ms)
{
	sim("stall");
	if (wait_ms(ms) && ms < LONG_STALL_MS)
		happened(SHORT_STALLS, 1);
	sim("unstall");
}

void upset_counters(void)
{
	static unsigned int round;

	fault();
	jump_and_reset();
	stall(round++ % 6 == 1 ? LONG_STALL_MS + below(1000) : 1 + below(200));
	wait_ms(below(1000));
}
