// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "fail.h"
#include "policy_rig.h"
#include "scenes.h"

struct errors errors_after_calibration(unsigned int seconds)
{
	int count = cpu_count();
	struct starting_point since[count];
	pid_t pids[count];
	char text[16];

	start_sim("");
	sim("floor 0 package 47000");
	sim("late 100");
	for (int cpu = 0; cpu < count; cpu++) {
		unsigned int mw = 4000 + 8000 * cpu / (count - 1);

		snprintf(text, sizeof(text), "%u mW", mw);
		pids[cpu] = start_job((struct job){ .name = text,
						    .cpu = cpu,
						    .cpu_mw = mw,
						    .busy_ms = FOREVER });
	}
	sleep_ms(100);
	MUST(load_etop(""));
	snprintf(text, sizeof(text), "%u", seconds);
	if (etop_command("calibrate", text))
		fail("%s", said);

	for (int i = 0; i < count; i++) {
		since[i].charged_uj = process(pids[i]).energy.uj;
		since[i].drawn_uj = true_process(pids[i]).uj;
	}
	sleep_ms(2000);
	end_jobs(pids, count);
	return errors_since(pids, since, count);
}
