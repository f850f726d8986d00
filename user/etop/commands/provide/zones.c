// SPDX-License-Identifier: GPL-2.0-only
/* powercap's zones, for a CPU whose counters the module cannot read. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "drm.h"
#include "system/feed.h"
#include "system/powercap.h"
#include "base/util.h"

#define INTERVAL_MS 100
#define MOST_WATTS 5000 /* a glitch looks like a wrap, of 65 kJ or more */
#define FIXED_DRAM_UNIT_PJ 15258789 /* 2^-16 J, which powercap rounds */

struct zone_source {
	struct source source;
	struct zone zone;
	struct drm drm;
};

static enum read_result read_zone(struct source *source,
				  struct reading *reading)
{
	struct zone_source *own = (struct zone_source *)source;

	powercap_read(&(struct powercap){ &own->zone, 1 });
	if (own->zone.uj == ETOP_ABSENT)
		return READ_GONE;
	reading->total_joules = zone_joules(&own->zone, FIXED_DRAM_UNIT_PJ);
	if (!strcmp(source->devices, "gpu-0"))
		drm_read_integrated(&own->drm, &reading->users);
	return READ_DONE;
}

static void close_zone(struct source *source)
{
	drm_free(&((struct zone_source *)source)->drm);
}

static bool has_zone(const struct powercap *powercap, const char *name)
{
	for (size_t i = 0; i < powercap->count; i++)
		if (!strcmp(powercap->zones[i].name.chars, name))
			return powercap->zones[i].uj != ETOP_ABSENT;
	return false;
}

/* Empty for the cores, which are in a package, and psys, which is ill defined. */
static struct text devices_of(const struct powercap *powercap, const char *name)
{
	const char *place = strchrnul(name, '-');
	struct text gpu = text_format("gpu%s", place);

	if (!strcmp(name, gpu.chars) || !strncmp(name, "dram-", 5))
		return text_format("%s", name);
	if (strncmp(name, "package-", 8) != 0)
		return (struct text){ "" };
	return has_zone(powercap, gpu.chars) ?
		       text_format("cpu%s,%s", place, gpu.chars) :
		       text_format("cpu%s", place);
}

static void start_zone(const struct zone *zone, const char *devices)
{
	struct zone_source *own = allocated(malloc(sizeof(*own)));

	*own = (struct zone_source){
		.source = { .interval_ms = INTERVAL_MS,
			    .most_watts = MOST_WATTS,
			    .read = read_zone,
			    .close = close_zone },
		.zone = *zone,
		.drm = drm_integrated(),
	};
	snprintf(own->source.name, ETOP_NAME_MAX, "powercap:%.100s",
		 zone->name.chars);
	snprintf(own->source.devices, ETOP_NAME_MAX, "%s", devices);
	source_start(&own->source);
}

void powercap_find(void)
{
	struct powercap powercap;

	if (!feed_is_needed())
		return;
	powercap = powercap_open(POWERCAP_DIR);
	/* A package starts after its GPU, which must be there to subtract. */
	for (size_t i = powercap.count; i--;) {
		const struct zone *zone = &powercap.zones[i];
		struct text devices = devices_of(&powercap, zone->name.chars);

		if (devices.chars[0] && zone->uj != ETOP_ABSENT)
			start_zone(zone, devices.chars);
	}
	free(powercap.zones);
}
