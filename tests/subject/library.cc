// SPDX-License-Identifier: GPL-2.0-only
#include "library.h"
#include "spin.h"

extern "C" void exported(long us)
{
	spin_us(us);
}

static void only_in_debug_file(long us)
{
	spin_us(us);
}

namespace physics {
template <typename Number, int dimensions> struct Solver {
	static void step(long us)
	{
		spin_us(us);
	}
};
}

static void hostile(long us) __asm__("\"</text><script>a;b&]]>\"");
static void hostile(long us)
{
	spin_us(us);
}

void (*const library_functions[])(long) = {
	exported,
	only_in_debug_file,
	physics::Solver<double, 3>::step,
	hostile,
};
