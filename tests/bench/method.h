/* SPDX-License-Identifier: GPL-2.0-only */
/* A method watches the silicon and the scheduler, and says who drew what. */
#ifndef BENCH_METHOD_H
#define BENCH_METHOD_H

#include "registers.h"
#include "scene.h"

struct estimate {
	double joules[DOMAINS];
	double idle_joules[DOMAINS]; /* if it charges idle power separately */
	double uncertainty; /* of both domains' joules together */
};

struct answer {
	struct estimate *tasks; /* zeroed */
	double idle_power; /* of all packages, or NAN if it learned none */
};

/* All that a method is told. */
struct briefing {
	struct silicon *silicon;
	int64_t loaded; /* when it starts */
	const struct topology *topology;
	bool has_dram;
	int64_t provided; /* as in struct hardware */
	bool has_pmu; /* and the method uses it */
	int nr_tasks;
	const int64_t *exits;
};

/* A method at work. */
struct meter {
	const struct method *method;
	struct briefing told;
	struct answer *answer;
	int64_t due; /* when it wants to be woken */
};

static inline void forget_estimates(struct meter *meter)
{
	for (int i = 0; i < meter->told.nr_tasks; i++)
		meter->answer->tasks[i] = (struct estimate){};
}

struct meter_ops {
	size_t size; /* of its state, which begins with a meter and is zeroed */

	/* All CPUs seem idle. switched() follows at once for those that are not. */
	void (*start)(struct meter *meter);
	void (*wake)(struct meter *meter, int64_t now);
	void (*switched)(struct meter *meter, int64_t now, int cpu, int task,
			 uint32_t program);
	void (*finish)(struct meter *meter, int64_t now);

	/* The calls below may be NULL. */

	/* Interrupt work on an idle CPU begins or ends. */
	void (*interrupted)(struct meter *meter, int64_t now, int cpu,
			    bool begins);
	/* Asked of each package once, after the grace. */
	bool (*wants_pauses)(struct meter *meter, int package);
	/* Accounts up to @now, and then forgets all charges so far. */
	void (*mark)(struct meter *meter, int64_t now);
};

struct interval;

struct method {
	const char *name;
	const struct meter_ops *ops;
	bool told_idle_power;
	bool learns;
	bool uses_pmu;
	bool pauses;

	/* Of another tool. */
	void (*formula)(const struct interval *interval);
	int64_t period;
	bool by_package;
};

enum {
	ETOP,
	ETOP_UNLEARNED,
	ETOP_NO_BPF,
	ETOP_NO_PAUSES,
	CPU_TIME,
	SCAPHANDRE,
	KEPLER,
	POWERJOULAR,
	METRION,
	SCAPHANDRE_1S,
	KEPLER_1S,
	METHODS
};

#define ALL_METHODS ((1U << METHODS) - 1)

extern const struct method methods[METHODS];
extern const struct meter_ops module_ops, cpu_time_ops, scanner_ops;

#endif /* BENCH_METHOD_H */
