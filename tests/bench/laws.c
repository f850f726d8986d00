// SPDX-License-Identifier: GPL-2.0-only
/* docs/accuracy.md says which of these values are measured, and by whom. */
#include "laws.h"

#define MEMORY_BOUND_EXPONENT 0.6
#define THREADS_IN_A_STEP 4

struct laws draw_laws(unsigned int seed)
{
	struct dice dice = dice_for(seed, FOR_LAWS);
	struct laws laws;

	laws.top_speed = between(&dice, 1, 1.7);
	laws.efficient = between(&dice, 0.3, 0.55);
	laws.efficient_spread = between(&dice, 0.05, 0.15);
	laws.efficient_speed = between(&dice, 0.7, 0.85);
	laws.tail = (int64_t)between(&dice, 500 * US, 3 * MS);
	laws.wake_up = (int64_t)between(&dice, 100 * US, 300 * US);

	/* Every third chip keeps its phase against a tick for ever. */
	laws.update = seed % 3 ? (int64_t)between(&dice, MS, MS + US) : MS;
	return laws;
}

struct nature draw_nature(const struct scene *scene, const struct load *load,
			  unsigned int seed)
{
	uint32_t program = scene->equal ? 1 : load->program;
	struct dice dice = dice_for(seed << 16 ^ program, FOR_NATURE);
	struct laws laws = draw_laws(seed);
	struct nature nature;

	nature.exponent = between(&dice, 1.4, 2);
	nature.smt = between(&dice, 0.61, 0.93);
	nature.efficient =
		laws.efficient * about_one(&dice, laws.efficient_spread);
	if (load->memory_bound)
		nature.exponent = MEMORY_BOUND_EXPONENT;
	return nature;
}

double crowding(int threads)
{
	/* The watts that each further four reading threads add on an EPYC. */
	static const double steps[] = { 20, 2, 13, 2 };
	double sum = 0;

	for (int i = 0; i < threads; i++)
		sum += steps[earlier(i / THREADS_IN_A_STEP,
				     COUNT_OF(steps) - 1)];
	return threads ? sum / (threads * steps[0]) : 1;
}
