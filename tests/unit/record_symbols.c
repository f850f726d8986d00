// SPDX-License-Identifier: GPL-2.0-only
/* From addresses to names, in this process and in imagined ones. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include <kselftest_harness.h>

#include "../subject/library.h"
#include "folder.h"
#include "commands/record/replay.h"
#include "base/text.h"
#include "base/util.h"

#define GONE INT_MAX /* no process has such a PID */
#define ELSEWHERE 0x10000000
#define STACK_AT 0x70000000

int main(int argc, char **argv);

static const char *name_in_kernel(void *context, uint64_t address)
{
	(void)context;
	return address == 1 ? "nf_hook [netfilter]" : "0xffffffffc0001000";
}

static struct profile profile;
static struct stacks stacks;

static void __attribute__((constructor)) prepare(void)
{
	stacks_init(&stacks, &profile, 64,
		    &(struct kernel){ .name_address = name_in_kernel });
}

static uint64_t functions[LIBRARY_FUNCTIONS], library_base;
static char library[PATH_MAX];

static void load_library(void)
{
	char self[PATH_MAX];
	const uint64_t *table;
	Dl_info info;

	snprintf(library, sizeof(library), "%s/../subject/libsubject.so",
		 dirname(realpath("/proc/self/exe", self)));
	table = dlsym(dlopen(library, RTLD_NOW), "library_functions");
	if (!table || !dladdr(table, &info))
		exit(fail("cannot load %s", library));
	memcpy(functions, table, sizeof(functions));
	library_base = (uint64_t)info.dli_fbase;
}

struct sent {
	struct profile_sample head;
	uint64_t frames[4];
};

/*
 * Its frames are the innermost first, and end at a 0. Each is at the first or last
 * instruction of a function, where the stack holds nothing but return addresses.
 */
static struct sent stack_of(pid_t pid, const uint64_t frames[4])
{
	static uint64_t ids;
	struct sent sent = { .head = {
				     .message = { .id = ++ids,
						  .kind = PROFILE_SAMPLE },
				     .comm = "app",
				     .pid = pid,
				     .flags = PROFILE_IN_USER,
				     .registers = { [PROFILE_PC] = frames[0],
						    [PROFILE_SP] = STACK_AT },
			     } };

	memcpy(sent.frames, frames + 1, 3 * sizeof(*frames));
	return sent;
}

#define STACK(pid, ...) stack_of(pid, (uint64_t[4]){ __VA_ARGS__ })

static void charge(uint64_t id)
{
	stacks_charge(&stacks, &(struct profile_charge){
				       .message.id = id,
				       .comm = "app",
				       .cost = { .uj = 1, .samples = !!id } });
}

static void sample(struct sent sent)
{
	stacks_sample(&stacks, &sent.head,
		      &(struct memory){ STACK_AT, sizeof(sent.frames),
					(uint8_t *)sent.frames });
	charge(sent.head.message.id);
}

static const struct flaws *flaws(void)
{
	static bool finished;

	if (!finished)
		stacks_finish(&stacks);
	finished = true;
	return &profile.flaws;
}

static const char *folded(void)
{
	static char text[4096];
	FILE *stream = fmemopen(text, sizeof(text), "w");

	flaws();
	write_folded(stream, &profile);
	fclose(stream);
	return text;
}

/* Maps a whole file, as if a process that has gone had done so. */
static void map(pid_t pid, const char *path)
{
	struct stat file;

	if (stat(path, &file))
		exit(fail("there is no %s", path));
	spaces_map(&stacks.spaces, pid,
		   &(struct region){ .start = ELSEWHERE,
				     .end = ELSEWHERE + (1 << 20),
				     .inode = file.st_ino,
				     .path = path });
}

static uint64_t moved(int function)
{
	return functions[function] - library_base + ELSEWHERE;
}

/* Copies the library's first bytes to where its debug file is not. */
static char *copy_library(size_t size)
{
	static char path[] = "/tmp/etop-library-XXXXXX";
	int from = open(library, O_RDONLY), to = mkstemp(path);

	if (sendfile(to, from, NULL, size) <= 0)
		exit(fail("cannot copy %s", library));
	close(from);
	close(to);
	return path;
}

TEST(pie_libraries_debug_files_and_cxx)
{
	load_library();
	for (int i = EXPORTED; i <= TEMPLATE; i++)
		sample(STACK(getpid(), functions[i], (uint64_t)main + 1));
	EXPECT_STREQ("app;main;exported 1\n"
		     "app;main;only_in_debug_file 1\n"
		     "app;main;physics::Solver<double, 3>::step 1\n",
		     folded());
	EXPECT_EQ(6, flaws()->frames);
	EXPECT_EQ(0, flaws()->unknown_frames + flaws()->cut_uj);
}

TEST(a_return_address_belongs_to_the_call_before_it)
{
	load_library();
	sample(STACK(getpid(), functions[STATIC], functions[STATIC]));
	EXPECT_STREQ("app;exported;only_in_debug_file 1\n", folded());
}

TEST(a_stack_that_runs_into_data_is_cut_there)
{
	load_library();
	sample(STACK(getpid(), functions[EXPORTED], 42, (uint64_t)main + 1));
	EXPECT_STREQ("app;exported 1\n", folded());
	EXPECT_EQ(1, flaws()->cut_uj);
}

TEST(a_deleted_and_stripped_file_gives_what_names_it_has)
{
	char *path, expected[128];

	load_library();
	path = copy_library(INT_MAX);
	spaces_get(&stacks.spaces, GONE);
	map(GONE, path);
	unlink(path);
	sample(STACK(GONE, moved(EXPORTED)));
	sample(STACK(GONE, moved(STATIC)));

	snprintf(expected, sizeof(expected), "app;[%s] 1\napp;exported 1\n",
		 basename(path));
	EXPECT_STREQ(expected, folded());
	EXPECT_EQ(1, flaws()->unknown_frames);
	EXPECT_EQ(1, flaws()->unknown_uj);
}

static size_t count_descriptors(void)
{
	glob_t found;
	size_t count;

	if (glob("/proc/self/fd/*", 0, NULL, &found))
		exit(fail("cannot list the descriptors"));
	count = found.gl_pathc;
	globfree(&found);
	return count;
}

TEST(no_file_or_root_stays_open)
{
	size_t before, after;

	load_library();
	before = count_descriptors();
	sample(STACK(getpid(), functions[STATIC], (uint64_t)main + 1));
	after = count_descriptors();
	EXPECT_EQ(before, after);
	EXPECT_STREQ("app;main;only_in_debug_file 1\n", folded());
}

TEST(a_file_that_is_rewritten_keeps_the_names_of_each_version)
{
	char *path;

	load_library();
	path = copy_library(INT_MAX);
	spaces_get(&stacks.spaces, GONE);
	spaces_get(&stacks.spaces, GONE - 1);
	map(GONE, path);
	ASSERT_EQ(0, truncate(path, 200));
	map(GONE - 1, path);
	unlink(path);
	sample(STACK(GONE, moved(EXPORTED)));
	sample(STACK(GONE, moved(EXPORTED)));
	sample(STACK(GONE - 1, moved(EXPORTED)));
	EXPECT_EQ(1, flaws()->unknown_frames);
}

/* Opening the pipe would block, and another build's names would be wrong. */
TEST(a_debug_link_leads_only_to_the_programs_own_debug_file)
{
	char directory[] = "/tmp/etop-debug-XXXXXX", path[PATH_MAX];

	load_library();
	ASSERT_NE(NULL, mkdtemp(directory));
	ASSERT_EQ(0, chdir(directory));
	snprintf(path, sizeof(path), "%s/lib", directory);
	ASSERT_EQ(0, rename(copy_library(INT_MAX), path));
	ASSERT_EQ(0, mkfifo("libsubject.debug", 0600) || mkdir(".debug", 0700));
	ASSERT_EQ(0, symlink(realpath("/proc/self/exe", (char[PATH_MAX]){ 0 }),
			     ".debug/libsubject.debug"));
	spaces_get(&stacks.spaces, GONE);
	map(GONE, path);
	sample(STACK(GONE, moved(EXPORTED)));
	sample(STACK(GONE, moved(STATIC)));
	EXPECT_STREQ("app;[lib] 1\napp;exported 1\n", folded());
	EXPECT_EQ(0, unlink(path) || unlink("libsubject.debug") ||
			     unlink(".debug/libsubject.debug") ||
			     rmdir(".debug") || rmdir(directory));
}

TEST(without_a_build_id_a_debug_file_must_have_the_links_checksum)
{
	char directory[] = "/tmp/etop-debug-XXXXXX";

	load_library();
	ASSERT_NE(NULL, mkdtemp(directory));
	ASSERT_EQ(0, chdir(directory));
	setenv("LIBRARY", library, 1);
	/* NOLINTNEXTLINE(cert-env33-c) */
	ASSERT_EQ(0, system("mkdir right wrong && for to in *; do"
			    " objcopy -R .note.gnu.build-id $LIBRARY $to/lib &&"
			    " cp ${LIBRARY%.so}.debug $to; done &&"
			    " echo >>wrong/libsubject.debug"));
	for (int i = 0; i < 2; i++) {
		spaces_get(&stacks.spaces, GONE - i);
		map(GONE - i,
		    text_format("%s/%s/lib", directory, i ? "wrong" : "right")
			    .chars);
		sample(STACK(GONE - i, moved(STATIC)));
	}
	remove_folder(directory);
	EXPECT_STREQ("app;[lib] 1\napp;only_in_debug_file 1\n", folded());
}

TEST(a_broken_file_gives_none)
{
	char *path;

	load_library();
	path = copy_library(200);
	spaces_get(&stacks.spaces, GONE);
	map(GONE, path);
	unlink(path);
	sample(STACK(GONE, moved(EXPORTED)));
	EXPECT_EQ(1, flaws()->unknown_frames);
}

TEST(a_file_that_took_over_the_path_lends_no_names)
{
	load_library();
	spaces_get(&stacks.spaces, GONE);
	spaces_map(&stacks.spaces, GONE,
		   &(struct region){ .start = ELSEWHERE,
				     .end = ELSEWHERE + (1 << 20),
				     .inode = UINT64_MAX,
				     .path = library });
	sample(STACK(GONE, moved(EXPORTED)));
	EXPECT_STREQ("app;[libsubject.so] 1\n", folded());
}

TEST(mappings_pass_through_fork_and_end_at_exec)
{
	load_library();
	spaces_get(&stacks.spaces, GONE);
	map(GONE, library);
	spaces_fork(&stacks.spaces, GONE, GONE - 1);
	spaces_exit(&stacks.spaces, GONE);
	sample(STACK(GONE - 1, moved(STATIC)));
	spaces_exec(&stacks.spaces, GONE - 1);
	sample(STACK(GONE - 1, moved(STATIC)));
	EXPECT_STREQ("app;[unknown] 1\napp;only_in_debug_file 1\n", folded());
}

TEST(another_file_at_the_same_address_is_noticed)
{
	load_library();
	spaces_get(&stacks.spaces, GONE);
	map(GONE, "/proc/self/exe");
	map(GONE, library);
	sample(STACK(GONE, moved(EXPORTED)));
	EXPECT_STREQ("app;exported 1\n", folded());
}

TEST(a_stack_is_named_before_an_exit_that_was_read_first)
{
	struct replay replay = { .stacks = &stacks };
	const struct {
		struct perf_event_header header;
		uint32_t pid, parent_pid;
		uint64_t time_ns;
	} end = { { PERF_RECORD_EXIT, 0, sizeof(end) }, GONE, 1, 200 };
	struct sent sent;

	load_library();
	spaces_get(&stacks.spaces, GONE);
	map(GONE, library);
	sent = STACK(GONE, moved(EXPORTED));
	sent.head.message.time_ns = 100;

	replay_add_record(&replay, &end.header);
	replay_add_message(&replay, (void *)&sent, sizeof(sent));
	replay_until(&replay, UINT64_MAX);
	replay_free(&replay);
	charge(sent.head.message.id);
	EXPECT_STREQ("app;exported 1\n", folded());
}

TEST(kernel_frames_and_gaps)
{
	struct sent kernel = STACK(GONE, 0, 1, 99);

	kernel.head.kernel_depth = 2;
	kernel.head.flags = 0;
	sample(kernel);
	charge(0);
	charge(kernel.head.message.id + 1);
	EXPECT_STREQ("[lost] 1\n"
		     "app;[kernel];nf_hook_[k] 1\n"
		     "app;[not sampled] 1\n",
		     folded());
	EXPECT_EQ(1, flaws()->lost_samples);
	EXPECT_EQ(1, flaws()->unsampled_uj);
}

TEST(rust_is_demangled_in_both_of_its_schemes)
{
	static const char *const cases[][2] = {
		{ "_ZN4core3ptr13drop_in_place17h0123456789abcdefE",
		  "core::ptr::drop_in_place" },
		{ "_ZN41_$LT$demo..Grid$u20$as$u20$demo..Step$GT$4step17h8f2a4c6e1b3d5079E",
		  "<demo::Grid as demo::Step>::step" },
		{ "_RNvNtCs1234_4demo4heat3hot", "demo::heat::hot" },
		{ "_Rubbish", "_Rubbish" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *name = demangled(cases[i][0]);

		EXPECT_STREQ(cases[i][1], name);
		free(name);
	}
}

/* Perf maps. This process stands for one that generates code. */

static uint64_t generated;
static struct text map_path;

static void generate(void)
{
	generated = (uint64_t)mmap(NULL, 4096, PROT_READ | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	map_path = text_format("/tmp/perf-%d.map", getpid());
}

static void add_to_map(int offset, int size, const char *rest)
{
	FILE *file = fopen(map_path.chars, "a");

	fprintf(file, "%" PRIx64 " %x %s", generated + offset, size, rest);
	fclose(file);
}

static void sample_generated(int offset)
{
	struct sent sent = STACK(getpid(), generated + offset);

	sent.head.message.time_ns = (uint64_t)(1e9 * clock_s(CLOCK_MONOTONIC));
	sample(sent);
}

TEST(a_perf_map_is_followed_as_it_grows)
{
	generate();
	add_to_map(0, 16, "first;one\r\n");
	add_to_map(32, 16, "unfini");
	sample_generated(1);
	sample_generated(33);
	sample_generated(100);
	ASSERT_EQ(0, truncate(map_path.chars, 0));
	add_to_map(0, 8, "\033\n");
	sample_generated(1);
	add_to_map(32, 16, "late\n");
	EXPECT_STREQ(
		"app;\\x1b 1\napp;[anon] 1\napp;first\\x3bone 1\napp;late 1\n",
		folded());
	EXPECT_EQ(0, unlink(map_path.chars));
}

static int link_it(const char *path)
{
	return unlink(path) || symlink("/proc/self/status", path);
}

static int make_a_pipe(const char *path)
{
	return unlink(path) || mkfifo(path, 0600);
}

static int backdate(const char *path)
{
	return utimensat(AT_FDCWD, path, (struct timespec[2]){ 0 }, 0);
}

static int enlarge(const char *path)
{
	return truncate(path, 1L << 30);
}

FIXTURE(refused){};
FIXTURE_VARIANT(refused)
{
	int (*spoil)(const char *path);
	const char *reason;
};
FIXTURE_VARIANT_ADD(refused, link){ link_it, "is a link" };
FIXTURE_VARIANT_ADD(refused, pipe){ make_a_pipe, "no ordinary file" };
FIXTURE_VARIANT_ADD(refused, stale){ backdate, "older than the process" };
FIXTURE_VARIANT_ADD(refused, huge){ enlarge, "larger than" };
FIXTURE_SETUP(refused)
{
}
FIXTURE_TEARDOWN(refused)
{
}

TEST_F(refused, perf_map)
{
	generate();
	add_to_map(0, 16, "name\n");
	ASSERT_EQ(0, variant->spoil(map_path.chars));
	sample_generated(1);
	EXPECT_STREQ("app;[anon] 1\n", folded());
	EXPECT_EQ(0, unlink(map_path.chars));
	EXPECT_NE(NULL, strstr(flaws()->refused_map ?: "", variant->reason));
}

TEST_HARNESS_MAIN
