/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_NAMES_H
#define _ETOP_NAMES_H

#include <linux/string.h>

/* A list is the names of some devices, with commas between. */

static inline size_t etop_name_length(const char *name)
{
	return strcspn(name, ",");
}

#define for_each_name(name, list)      \
	for ((name) = (list); *(name); \
	     (name) += etop_name_length(name), (name) += *(name) == ',')

/* By enum etop_class. */
extern const char *const etop_class_names[];

bool etop_names_valid(const char *list);
unsigned int etop_names_class(const char *list);
bool etop_names_cover(const char *list, const char *name);
bool etop_names_contain(const char *outer, const char *inner);
bool etop_names_overlap(const char *one, const char *other);

#endif /* _ETOP_NAMES_H */
