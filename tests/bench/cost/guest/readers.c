// SPDX-License-Identifier: GPL-2.0-only
/* Ways to look at all processes. */
#include <fcntl.h>
#include <glob.h>
#include <pty.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <etop.h>

#include "load.h"

static glob_t stat_files;
static long rows;

static void scan(long files)
{
	char text[1024];

	for (long i = 0; i < files; i++) {
		int fd = open(stat_files.gl_pathv[i], O_RDONLY);

		if (fd < 0 || read(fd, text, sizeof(text)) <= 0 || close(fd))
			err(1, "%s", stat_files.gl_pathv[i]);
	}
}

/* The least that a polling tool does: it neither lists /proc nor parses. */
double stat_file(long files)
{
	/* Three digits leave out the kernel's threads, which come and go. */
	if (glob("/proc/[1-9][0-9][0-9]*/stat", 0, NULL, &stat_files) ||
	    (long)stat_files.gl_pathc < files)
		errx(1, "there are fewer than %ld processes", files);
	return time_of(scan, files, SECOND / 20) / (double)files;
}

void list_processes(long unused __attribute__((unused)))
{
	static struct etop *etop;
	struct etop_cursor cursor = { 0 };
	struct etop_task process;
	int got;

	if (!etop)
		etop = etop_open();
	if (!etop)
		err(1, "etop_open");
	rows = 0;
	while ((got = etop_next_process(etop, &cursor, &process,
					sizeof(process))) > 0)
		rows++;
	if (got)
		err(1, "etop_next_process");
}

/* A task that has run has more to report, so @crowd of them do. */
double library_row(long crowd)
{
	double elapsed;

	pass_round(crowd);
	elapsed = time_of(list_processes, 0, SECOND / 8);
	return elapsed / (double)rows;
}

/* The CPU time of the command in $VIEWER, on a terminal of 80 by 24. */
static double viewer_time(const char *arguments)
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };
	char command[256], output[4096];
	struct rusage usage;
	int terminal, status;
	pid_t pid = forkpty(&terminal, NULL, NULL, &size);

	if (pid < 0)
		err(1, "forkpty");
	if (!pid) {
		snprintf(command, sizeof(command),
			 "TERM=xterm exec $VIEWER -d 0.1 %s", arguments);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(1);
	}
	while (read(terminal, output, sizeof(output)) > 0)
		continue;
	if (wait4(pid, &status, 0, &usage) < 0 || status)
		errx(1, "the viewer failed");
	close(terminal);
	timeradd(&usage.ru_utime, &usage.ru_stime, &usage.ru_utime);
	return (double)(usage.ru_utime.tv_sec * SECOND +
			usage.ru_utime.tv_usec * 1000);
}

static double each_refresh(const char *one_frame, const char *two_frames,
			   const char *five_frames)
{
	double more;

	viewer_time(one_frame); /* brings its files into memory */
	more = -viewer_time(two_frames);
	more += viewer_time(five_frames);
	return more / 3;
}

double screen_refresh(long unused __attribute__((unused)))
{
	return each_refresh("-n 1", "-n 2", "-n 5");
}

double batch_refresh(long unused __attribute__((unused)))
{
	return each_refresh("-b -n 1 >/dev/null", "-b -n 2 >/dev/null",
			    "-b -n 5 >/dev/null");
}
