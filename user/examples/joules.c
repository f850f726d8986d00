// SPDX-License-Identifier: GPL-2.0-only
/*
 * The smallest use of libetop: the joules that a process has spent.
 *
 *	cc joules.c -o joules $(pkg-config --cflags --libs libetop)
 *	sudo ./joules PID
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include <etop.h>

int main(int argc, char **argv)
{
	struct etop *etop;
	double joules;
	int err;

	if (argc != 2) {
		fprintf(stderr, "usage: %s PID\n", argv[0]);
		return 2;
	}

	etop = etop_open();
	if (!etop) {
		fprintf(stderr, "%s\n", etop_strerror(errno));
		return 1;
	}
	err = etop_pid_joules(etop, (pid_t)strtol(argv[1], NULL, 10), &joules);
	etop_close(etop);
	if (err) {
		fprintf(stderr, "%s\n", etop_strerror(err));
		return 1;
	}

	printf("%.6f J\n", joules);
	return 0;
}
