// SPDX-License-Identifier: GPL-2.0-only
#include <langinfo.h>
#include <math.h>
#include <string.h>

#include <etop.h>

#include "scale.h"
#include "util.h"

const struct glyphs *glyphs(void)
{
	static const struct glyphs unicode = {
		"■",   "·",   { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
		"├─ ", "└─ ", "│  ",
		"│",   "┤",   "─",
		"▲",   "▼",   "…",
	};
	static const struct glyphs ascii = {
		"|",   ".",   { " ", "_", "_", ".", ".", ":", ":", "#", "#" },
		"|- ", "`- ", "|  ",
		"|",   "+",   "-",
		"^",   "v",   "~",
	};

	return strcmp(nl_langinfo(CODESET), "UTF-8") ? &ascii : &unicode;
}

struct unit {
	const char *name;
	double size;
};

/* The first unit in which it has at most three digits, or else the last. */
static struct text scaled(double value, const struct unit *unit,
			  const char *base)
{
	double count;

	if (isnan(value))
		return text_format("-");
	if (value == 0)
		return text_format("0 %s", base);
	while (value / unit->size >= 999.5 && unit[1].name)
		unit++;
	count = value / unit->size;
	return text_format("%.*f %s", (count < 99.95) + (count < 9.995), count,
			   unit->name);
}

struct text scaled_watts(double watts)
{
	static const struct unit units[] = {
		{ "mW", 1e-3 }, { "W", 1 }, { "kW", 1e3 }, { 0 }
	};

	return scaled(watts, units, "W");
}

struct text scaled_joules(uint64_t uj)
{
	static const struct unit units[] = { { "mJ", 1e-3 },   { "J", 1 },
					     { "kJ", 1e3 },    { "Wh", 3600 },
					     { "kWh", 3.6e6 }, { 0 } };

	return scaled(etop_joules(uj), units, "J");
}

struct text scaled_grams(double grams)
{
	static const struct unit units[] = {
		{ "ug", 1e-6 }, { "mg", 1e-3 }, { "g", 1 }, { "kg", 1e3 }, { 0 }
	};

	return scaled(grams, units, "g");
}

struct text scaled_time(double seconds)
{
	double minutes = round(seconds / 60), hours = round(minutes / 60);

	if (seconds < 59.5)
		return text_format("%.0f s", seconds);
	if (minutes < 60)
		return text_format("%.0f min", minutes);
	if (hours < 72)
		return text_format("%.0f h %02.0f min", floor(minutes / 60),
				   fmod(minutes, 60));
	return text_format("%.0f d %.0f h", floor(hours / 24), fmod(hours, 24));
}

double round_scale(double value)
{
	static const double steps[] = { 1, 1.5, 2, 3, 4, 5, 6, 8 };
	double decade;

	value = fmax(value, 1e-3);
	decade = pow(10, floor(log10(value)));
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (steps[i] * decade >= value)
			return steps[i] * decade;
	return 10 * decade;
}
