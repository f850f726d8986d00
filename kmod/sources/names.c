// SPDX-License-Identifier: GPL-2.0-only
/*
 * The names of devices. "system" covers all others, and a name covers those that
 * extend it by a dash, so the names alone say how two probes overlap.
 */
#include <linux/ctype.h>
#include <linux/etop.h>

#include "names.h"
#include "accounts/usage.h"

const char *const etop_class_names[ETOP_CLASSES] = {
	[ETOP_CLASS_CPU] = "cpu",
	[ETOP_CLASS_DRAM] = "dram",
	[ETOP_CLASS_GPU] = "gpu",
	[ETOP_CLASS_OTHER] = "other",
};

static bool is_system(const char *name)
{
	size_t length = str_has_prefix(name, "system");

	return length && length == etop_name_length(name);
}

static bool covers(const char *outer, const char *inner)
{
	size_t length = etop_name_length(outer);

	return is_system(outer) ||
	       (!strncmp(outer, inner, length) && strchr("-,", inner[length]));
}

/* ETOP_CLASSES if it has none, as "system". */
static unsigned int class_of(const char *name)
{
	unsigned int class;

	for_each_any_class(class)
		if (covers(etop_class_names[class], name))
			break;
	return class;
}

bool etop_names_cover(const char *list, const char *name)
{
	const char *outer;

	for_each_name(outer, list)
		if (covers(outer, name))
			return true;
	return false;
}

bool etop_names_contain(const char *outer, const char *inner)
{
	const char *name;

	for_each_name(name, inner)
		if (!etop_names_cover(outer, name))
			return false;
	return true;
}

bool etop_names_overlap(const char *one, const char *other)
{
	const char *a, *b;

	for_each_name(a, one)
		for_each_name(b, other)
			if (covers(a, b) || covers(b, a))
				return true;
	return false;
}

/* What is measured across classes can only be accounted for as ETOP_CLASS_OTHER. */
unsigned int etop_names_class(const char *list)
{
	unsigned int class = class_of(list);
	const char *name;

	for_each_name(name, list)
		if (class_of(name) != class)
			return ETOP_CLASS_OTHER;
	return min_t(unsigned int, class, ETOP_CLASS_OTHER);
}

bool etop_names_valid(const char *list)
{
	const char *name, *other, *at;
	unsigned int count = 0;

	for (at = list; *at; at++)
		if (!isascii(*at) || !(isalnum(*at) || strchr("-_.:,", *at)) ||
		    (strchr("-,", *at) && strchr("-,", at[1])))
			return false;

	for_each_name(name, list) {
		if (!is_system(name) && class_of(name) == ETOP_CLASSES)
			return false;
		for_each_name(other, list)
			if (other != name && covers(name, other))
				return false;
		count++;
	}
	return count && count <= ETOP_DEVICES_PER_PROBE;
}
