// SPDX-License-Identifier: GPL-2.0-only
/* Adds up what each domain draws, and shows it in steps. */
#include <linux/math64.h>
#include <linux/prandom.h>

#include "sim.h"

struct sim_counter sim_counters[SIM_MAX_PACKAGES][SIM_DOMAINS];
struct sim_settings sim_settings = { .update_ns = 976000 };

/* Has a fixed seed, so that a run under -icount can be repeated. */
static struct rnd_state noise_source;

void sim_counters_init(void)
{
	static const u32 floor_mw[SIM_DOMAINS] = {
		[SIM_PACKAGE] = 4000, [SIM_CORES] = 1000, [SIM_GPU] = 500,
		[SIM_DRAM] = 1000,    [SIM_PSYS] = 3000,
	};
	unsigned int package, domain;

	prandom_seed_state(&noise_source, 1);
	for_each_counter(package, domain) {
		sim_counters[package][domain].floor_mw = floor_mw[domain];
		/* Real counters have been running since power-on. */
		sim_set_raw(package, domain, prandom_u32_state(&noise_source));
	}
}

static void add(struct sim_counter *counter, u64 pj, bool by_task)
{
	counter->true_pj += pj;
	if (by_task)
		counter->tasks_pj += pj;
}

/* Adds energy to a domain and to those that contain it. */
static void draw(unsigned int package, enum sim_domain domain, u64 pj,
		 bool by_task)
{
	if (!sim_has_domain(package, domain))
		return;

	add(&sim_counters[package][domain], pj, by_task);
	if (domain == SIM_GPU)
		add(&sim_counters[package][SIM_PACKAGE], pj, by_task);
	if (domain != SIM_CORES && domain != SIM_PSYS)
		add(&sim_counters[sim_packages - 1][SIM_PSYS], pj, by_task);
}

void sim_draw_floors(u64 ns)
{
	unsigned int package, domain;

	for_each_counter(package, domain)
		draw(package, domain,
		     sim_counters[package][domain].floor_mw * ns, false);
}

void sim_draw_task(unsigned int package, struct sim_power power, u64 ns)
{
	draw(package, SIM_PACKAGE, power.cpu_mw * ns, true);
	draw(package, SIM_CORES, power.cpu_mw * ns, true);
	draw(package, SIM_DRAM, power.dram_mw * ns, true);
}

void sim_draw_awake(unsigned int package, u64 pj)
{
	draw(package, SIM_PACKAGE, pj, true);
}

static s64 noise(u64 update_pj)
{
	s64 limit = update_pj / 100 * sim_settings.noise_percent;

	if (!limit)
		return 0;
	return mul_u64_u32_shr(2 * limit, prandom_u32_state(&noise_source),
			       32) -
	       limit;
}

/*
 * Shows all that has been drawn so far. Updates that nobody was there to see
 * are made together, with the noise of one.
 */
void sim_update_counters(u64 updates)
{
	unsigned int package, domain, cpu;

	if (sim_settings.stalled)
		return;

	for_each_present_cpu(cpu)
		per_cpu(sim_cpus, cpu).core_shown_pj =
			per_cpu(sim_cpus, cpu).core_pj;

	for_each_counter(package, domain) {
		struct sim_counter *counter = &sim_counters[package][domain];
		u64 step = counter->true_pj - counter->updated_pj;

		counter->shown_pj += step + noise(step / updates);
		counter->updated_pj = counter->true_pj;
	}
}

u32 sim_raw(unsigned int package, enum sim_domain domain)
{
	const struct sim_counter *counter = &sim_counters[package][domain];

	if (!sim_has_domain(package, domain))
		return 0;
	return counter->offset +
	       mul_u64_u64_div_u64(counter->shown_pj,
				   sim_model->counts_per_joule[domain],
				   PJ_PER_JOULE);
}

/* Also keeps count of all that a reader could know from its reads. */
u32 sim_read_raw(unsigned int package, enum sim_domain domain)
{
	struct sim_counter *counter = &sim_counters[package][domain];
	u32 raw = sim_raw(package, domain);

	if (counter->unbroken)
		counter->seen_counts += raw - counter->seen_raw;
	counter->seen_raw = raw;
	counter->unbroken = true;
	return raw;
}

u64 sim_seen_uj(unsigned int package, enum sim_domain domain)
{
	return mul_u64_u64_div_u64(sim_counters[package][domain].seen_counts,
				   PJ_PER_JOULE / PJ_PER_UJ,
				   sim_model->counts_per_joule[domain]);
}

void sim_set_raw(unsigned int package, enum sim_domain domain, u32 raw)
{
	sim_counters[package][domain].unbroken = false;
	sim_counters[package][domain].offset += raw - sim_raw(package, domain);
}
