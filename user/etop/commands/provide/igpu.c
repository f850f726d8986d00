// SPDX-License-Identifier: GPL-2.0-only
/* The integrated GPU: the module's own counter, with who used it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "drm.h"
#include "base/util.h"

#define DEVICE "gpu-0"
#define INTERVAL_MS 250

struct igpu {
	struct source source;
	struct etop *etop;
	struct drm drm;
};

/* Returns 1, 0 if there is no such counter, or an error. */
static int read_counter(struct etop *etop, struct etop_domain *domain)
{
	struct etop_cursor cursor = { 0 };
	int got;

	do {
		got = etop_next_domain(etop, &cursor, domain, sizeof(*domain));
	} while (got > 0 && strcmp(domain->name, DEVICE) != 0);
	return got;
}

static enum read_result read_igpu(struct source *source,
				  struct reading *reading)
{
	struct igpu *igpu = (struct igpu *)source;
	struct etop_domain domain;
	int got = read_counter(igpu->etop, &domain);

	if (got == -ETIMEDOUT)
		return READ_FAILED;
	/* After a reload it is found anew. */
	if (got <= 0)
		return READ_GONE;
	reading->total_joules = etop_joules(domain.uj);
	drm_read_integrated(&igpu->drm, &reading->users);
	return READ_DONE;
}

static void close_igpu(struct source *source)
{
	struct igpu *igpu = (struct igpu *)source;

	etop_close(igpu->etop);
	drm_free(&igpu->drm);
}

void igpu_find(void)
{
	struct etop *etop = etop_open();
	struct etop_domain domain;
	struct igpu *igpu;

	if (!etop || read_counter(etop, &domain) <= 0) {
		etop_close(etop);
		return;
	}
	igpu = allocated(malloc(sizeof(*igpu)));
	*igpu = (struct igpu){
		.source = { .name = "igpu",
			    .devices = DEVICE,
			    .interval_ms = INTERVAL_MS,
			    .read = read_igpu,
			    .close = close_igpu },
		.etop = etop,
		.drm = drm_integrated(),
	};
	source_start(&igpu->source);
}
