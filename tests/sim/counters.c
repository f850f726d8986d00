// SPDX-License-Identifier: GPL-2.0-only
/* Adds up what each domain draws, and shows it in steps. */
#include <linux/jhash.h>
#include <linux/math64.h>
#include <linux/prandom.h>

#include "sim.h"

#define WANDER_SPELL_NS (250ULL * NSEC_PER_MSEC)

struct sim_counter sim_counters[SIM_MAX_PACKAGES][SIM_DOMAINS];
struct sim_settings sim_settings = { .update_us = 1000 };

/* Has a fixed seed, so that a run under -icount can be repeated. */
static struct rnd_state noise_source;

void sim_counters_init(void)
{
	static const u32 idle_mw[SIM_DOMAINS] = {
		[SIM_PACKAGE] = 4000, [SIM_CORES] = 1000, [SIM_GPU] = 500,
		[SIM_DRAM] = 1000,    [SIM_PSYS] = 3000,
	};
	unsigned int package, domain;

	prandom_seed_state(&noise_source, 1);
	for_each_counter(package, domain) {
		sim_counters[package][domain].idle_mw = idle_mw[domain];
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

/*
 * The time by which a filtered counter overstates idle power. Each spell has an
 * error of its own, spread evenly over 3.62 times the setting either way: that
 * gives the mean of any one second the setting as its deviation.
 */
static s64 wander_ns(unsigned int package, u64 from_ns, u64 to_ns)
{
	s64 sum = 0;

	while (from_ns < to_ns) {
		u64 spell = from_ns / WANDER_SPELL_NS;
		u64 end_ns = min(to_ns, (spell + 1) * WANDER_SPELL_NS);
		s64 error = (s64)(jhash_2words(spell, package, 0) % 725) - 362;

		sum += (s64)(end_ns - from_ns) * error;
		from_ns = end_ns;
	}
	return sum * sim_settings.wander_percent / (100 * 100);
}

void sim_draw_idle_power(u64 from_ns, u64 to_ns)
{
	u64 ns = to_ns - from_ns;
	unsigned int package, domain;

	for_each_counter(package, domain)
		draw(package, domain,
		     sim_counters[package][domain].idle_mw * ns, false);
	if (!sim_settings.wander_percent)
		return;

	for_each_counter(package, domain) {
		struct sim_counter *counter = &sim_counters[package][domain];

		if (domain == SIM_PACKAGE || domain == SIM_CORES)
			counter->wander_pj +=
				counter->idle_mw *
				wander_ns(package, from_ns, to_ns);
	}
}

void sim_draw_task(unsigned int package, struct sim_power power, u64 ns)
{
	draw(package, SIM_PACKAGE, power.cpu_mw * ns, true);
	draw(package, SIM_CORES, power.cpu_mw * ns, true);
	draw(package, SIM_DRAM, power.dram_mw * ns, true);
}

void sim_draw_base_active(unsigned int package, u64 pj)
{
	draw(package, SIM_PACKAGE, pj, true);
}

void sim_draw_idle(unsigned int package, u64 cores_pj, u64 base_active_pj)
{
	draw(package, SIM_PACKAGE, cores_pj + base_active_pj, false);
	draw(package, SIM_CORES, cores_pj, false);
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
void sim_update_counters(unsigned int package, u64 updates)
{
	unsigned int domain, id;

	if (sim_settings.stalled)
		return;

	for_each_present_cpu(id) {
		struct sim_cpu *cpu = per_cpu_ptr(&sim_cpus, id);

		if (cpu->package == package)
			cpu->core_shown_pj = cpu->core_pj;
	}

	for (domain = 0; domain < SIM_DOMAINS; domain++) {
		struct sim_counter *counter = &sim_counters[package][domain];
		u64 step = counter->true_pj - counter->updated_pj;

		counter->shown_pj += step + noise(step / updates);
		counter->shown_pj += counter->wander_pj;
		counter->wander_pj = 0;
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
