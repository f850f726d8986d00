// SPDX-License-Identifier: GPL-2.0-only
/* The memory that the kernel has handed out to itself, by its own accounts. */
#include <glob.h>
#include <sched.h>
#include <signal.h>

#include "load.h"

#define PAGE 4096
#define KB 1024

/* Enough to fill etop's history of exits, which belongs to the fixed amount. */
#define FIRST_FORKS 5000

static long meminfo(const char *name)
{
	FILE *file = open_file("/proc/meminfo", "r");
	char line[128];

	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, name, strlen(name))) {
			fclose(file);
			return strtol(line + strlen(name), NULL, 10) * KB;
		}
	errx(1, "/proc/meminfo has no %s", name);
}

/* The room in slabs that no object takes. */
static long slack(void)
{
	FILE *file = open_file("/proc/slabinfo", "r");
	long objects, size, pages, slabs, sum = 0;
	char line[256];

	while (fgets(line, sizeof(line), file))
		if (sscanf(line,
			   "%*s %ld %*d %ld %*d %ld : tunables %*d %*d %*d : slabdata %*d %ld",
			   &objects, &size, &pages, &slabs) == 4)
			sum += slabs * pages * PAGE - objects * size;
	fclose(file);
	return sum;
}

/* Until then, the slabs that a CPU holds on to count as full. */
static void shrink_slabs(const glob_t *caches)
{
	for (size_t i = 0; i < caches->gl_pathc; i++)
		write_file(caches->gl_pathv[i], "1");
}

static long in_use(void)
{
	glob_t caches;
	long bytes;

	/* The kernel's caches of files only add noise, and etop has none. */
	write_file("/proc/sys/vm/drop_caches", "2");
	if (glob("/sys/kernel/slab/*/shrink", 0, NULL, &caches))
		errx(1, "the kernel shows no slabs");
	/* What RCU frees lazily is free after this. */
	sleep_until(now() + 6 * SECOND);
	shrink_slabs(&caches);
	write_file("/proc/sys/vm/stat_refresh", "1");
	bytes = meminfo("Slab:") + meminfo("VmallocUsed:") + meminfo("Percpu:");
	globfree(&caches);
	return bytes - slack();
}

/* Once so many of the crowd have run. */
double kernel_bytes(long tasks)
{
	pass_round(tasks);
	return (double)in_use();
}

static int do_nothing(void *unused __attribute__((unused)))
{
	return 0;
}

/* Sharing the memory makes no difference to etop, and takes far less time. */
void fork_many(long count)
{
	static _Alignas(16) char stack[PAGE];

	while (count--) {
		pid_t pid = clone(do_nothing, stack + sizeof(stack),
				  CLONE_VM | CLONE_FS | CLONE_FILES | SIGCHLD,
				  NULL);

		if (pid < 0 || waitpid(pid, NULL, 0) != pid)
			err(1, "clone");
	}
}

double bytes_after_forks(long unused __attribute__((unused)))
{
	fork_many(FIRST_FORKS);
	return (double)in_use();
}

double growth_over_forks(long forks)
{
	double before = bytes_after_forks(0);

	fork_many(forks);
	return (double)in_use() - before;
}
