// SPDX-License-Identifier: GPL-2.0-only
/*
 * The smallest provider: a fan that is known to draw 2.5 W.
 *
 *	cc provider.c -o provider $(pkg-config --cflags --libs libetop)
 *	sudo ./provider
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include <etop.h>

int main(void)
{
	/* A provider that reads a meter leaves the flag out. */
	struct etop_probe_options options = { .devices = "other-fan",
					      .flags = ETOP_MODELLED };
	struct etop *etop = etop_open();
	int probe = -errno, err;

	if (etop)
		probe = etop_probe_create(etop, "example", &options,
					  sizeof(options));
	err = probe < 0 ? probe : etop_probe_activate(etop, probe);
	while (!err) {
		sleep(1);
		err = etop_probe_add(etop, probe, 2.5, NULL, 0);
	}

	/* The probe ends with this process, however that ends. */
	fprintf(stderr, "%s\n", etop_strerror(err));
	etop_close(etop);
	return 1;
}
