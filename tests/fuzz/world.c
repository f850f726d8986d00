// SPDX-License-Identifier: GPL-2.0-only
/* Keeps a target from this machine, and makes each run like the last. */
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"
#include "commands/provide/source.h"
#include "wrap.h"

#define NS_PER_S 1000000000
#define CLOCK_STEP_NS 1000
#define MOST_FILES 256

struct source *started_sources;
jmp_buf *way_out;

static bool inside; /* libFuzzer's own calls come here too */
static char root[PATH_MAX];
static int home, files;
static int64_t now_ns;

static void remove_root(void)
{
	rmdir(root);
}

void world_enter(void)
{
	if (!*root) {
		snprintf(root, sizeof(root), "%s/etop-fuzz-XXXXXX",
			 getenv("TMPDIR") ?: "/tmp");
		home = open(".", O_PATH | O_CLOEXEC);
		CHECK(home >= 0 && mkdtemp(root) && !atexit(remove_root));
	}
	CHECK(!chdir(root));
	now_ns = NS_PER_S;
	files = 0;
	inside = true;
}

static int remove_entry(const char *path,
			const struct stat *status __attribute__((unused)),
			int type __attribute__((unused)), struct FTW *place)
{
	return place->level ? remove(path) : 0;
}

void world_leave(void)
{
	struct source *source;

	while ((source = started_sources)) {
		started_sources = source->next;
		if (source->close)
			source->close(source);
		free(source);
	}
	way_out = NULL;
	inside = false;
	CHECK(!files || !nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
	CHECK(!fchdir(home));
}

static const char *moved(const char *path)
{
	return inside ? path + strspn(path, "/") : path;
}

static const char *with_dirs(const char *path)
{
	path = moved(path);
	for (const char *end = path; (end = strchr(end, '/')); end++)
		mkdir(text_format("%.*s", (int)(end - path), path).chars, 0700);
	files++;
	return path;
}

/* An input may ask for what cannot be, such as a file inside another. */
static void write_file(const char *path, int flags, const char *bytes,
		       size_t size)
{
	int fd = open(with_dirs(path), O_WRONLY | O_CREAT | O_NOFOLLOW | flags,
		      0600);

	CHECK(fd < 0 || (write(fd, bytes, size) >= 0 && !close(fd)));
}

void give_file(const char *path, const char *bytes, size_t size)
{
	write_file(path, O_TRUNC, bytes, size);
}

void give_link(const char *path, const char *target)
{
	CHECK(!symlink(target, with_dirs(path)));
}

/* Only the links in "fd" directories lead out of the root. */
static bool stays_inside(const char *path)
{
	return strlen(path) < TEXT_SIZE && !strstr(path, "..") &&
	       !strstr(path, "/fd/");
}

void give_files(char **lines)
{
	const char *last = "";

	while (*lines && **lines == '/') {
		char *path = strsep(lines, "\n"), *end = strchr(path, '\0');
		char *text = strchr(path, ':');

		/* A directory's name may have a colon, as in intel-rapl:0/name. */
		while (text && text[1 + strspn(text + 1, "0123456789:")] == '/')
			text = strchr(text + 1, ':');
		if (!text)
			continue;
		*text++ = '\0';
		*end++ = '\n';
		if (stays_inside(path) && files < MOST_FILES)
			write_file(path,
				   strcmp(path, last) ? O_TRUNC : O_APPEND,
				   text, end - text);
		end[-1] = '\0';
		last = path;
	}
}

WRAP(FILE *, fopen, const char *path, const char *mode)
{
	return __real_fopen(moved(path), mode);
}

WRAP(DIR *, opendir, const char *path)
{
	return __real_opendir(moved(path));
}

WRAP(int, open, const char *path, int flags, ...)
{
	va_list arguments;
	mode_t mode;

	va_start(arguments, flags);
	mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return __real_open(moved(path), flags, mode);
}

WRAP(int, clock_gettime, clockid_t clock, struct timespec *now)
{
	if (!inside)
		return __real_clock_gettime(clock, now);
	now_ns += CLOCK_STEP_NS;
	*now = (struct timespec){ now_ns / NS_PER_S, now_ns % NS_PER_S };
	return 0;
}

WRAP(int, nanosleep, const struct timespec *time, struct timespec *left)
{
	if (!inside)
		return __real_nanosleep(time, left);
	CHECK(time->tv_sec >= 0 && time->tv_sec < INT32_MAX);
	CHECK(time->tv_nsec >= 0 && time->tv_nsec < NS_PER_S);
	now_ns += time->tv_sec * NS_PER_S + time->tv_nsec;
	return 0;
}

WRAP(void, source_start, struct source *source)
{
	source->next = started_sources;
	started_sources = source;
}

WRAP(void, exit, int status)
{
	if (!inside)
		__real_exit(status);
	CHECK(way_out);
	longjmp(*way_out, 1);
}

WRAP(struct etop *, etop_open, void)
{
	if (way_out)
		longjmp(*way_out, 1);
	return __real_etop_open();
}

/* Without the module, that is where "etop provide" is done with its flags. */
WRAP(void, sources_run_dry, void)
{
	longjmp(*way_out, 1);
}
