// SPDX-License-Identifier: GPL-2.0-only
/*
 * A window is right on packages that are sampled slowly and out of step.
 *
 * Machines: server
 * Kernels: any
 */
#include "lib/selftest.h"

TEST(a_slow_rate_does_not_blur_a_window)
{
	struct etop_window_options options = { .scope = ETOP_SCOPE_MACHINE };
	struct etop_result result;
	int near = 0;

	start_sim("");
	sim("default 0 0");
	start_etop("hz=10");
	for (int i = 0; i < 10; i++) {
		MUST(etop_window_begin(etop, "idle", &options,
				       sizeof(options)));
		sleep_ms(200);
		MUST(etop_window_end(etop, "idle", &result, sizeof(result)));
		/* Two packages draw 4 + 1 W each, which is 1 uJ in 100 ns. */
		near += fabs((double)result.energy.uj * 100 /
				     (double)result.elapsed_ns -
			     1) < 0.1;
	}
	/* The host may take the CPU away at the wrong moment. */
	EXPECT_IF_TIMED(near >= 9);
}

TEST_HARNESS_MAIN
