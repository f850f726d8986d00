// SPDX-License-Identifier: GPL-2.0-only
/* The exporter's page, round by round, over a module that fails and is crowded. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* The sampler asks the module below, in place of the library. */
#define etop_get_info fake_get_info
#define etop_get_totals fake_get_totals
#define etop_next_package fake_next_package
#define etop_next_domain fake_next_domain
#define etop_next_cgroup fake_next_cgroup
#define etop_next_removal fake_next_removal
#define etop_next_process fake_next_process
#define etop_next_exit fake_next_exit
#define etop_next_program fake_next_program
#define etop_reconnect fake_reconnect
#define tree_read fake_tree_read

#include "commands/export/export.c" /* NOLINT(bugprone-suspicious-include) */
#include "snapshot/sampler.c" /* NOLINT(bugprone-suspicious-include) */

#define JOULE UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)
#define IDLE_WATTS 5
#define MOST_JOBS 1200

/* A process with a cgroup of its own. */
struct job {
	char name[16], path[96];
	uint64_t uj, uncertainty_uj, start_ns, end_ns;
};

static uint64_t clock_ns = 100 * SECOND;

static struct {
	struct job jobs[MOST_JOBS], *ended[MOST_JOBS];
	size_t count, ended_count;
	uint64_t loaded_ns;
	bool floorless;
	int error, calls_to_error; /* every call fails after so many */
} module;

static struct exporter exporter = { .sampler.wanted = SAMPLE_CGROUPS };

static int answer(int result)
{
	return module.error && module.calls_to_error-- <= 0 ? module.error :
							      result;
}

static struct etop_energy energy(uint64_t uj)
{
	return (struct etop_energy){
		uj, { uj, ETOP_ABSENT, ETOP_ABSENT, ETOP_ABSENT }
	};
}

static uint64_t jobs_uj(bool ended)
{
	uint64_t uj = 0;

	for (size_t i = 0; i < module.count; i++)
		if (!!module.jobs[i].end_ns == ended)
			uj += module.jobs[i].uj;
	return uj;
}

/* NOLINTBEGIN(misc-unused-parameters) */
int fake_reconnect(struct etop *etop)
{
	module.error = 0;
	return 0;
}

int fake_tree_read(struct device_tree *tree, struct etop *etop,
		   unsigned int flags)
{
	return answer(0);
}

int fake_get_info(struct etop *etop, struct etop_info *info, size_t size)
{
	*info = (struct etop_info){ .loaded_ns = module.loaded_ns };
	return answer(0);
}

int fake_get_totals(struct etop *etop, struct etop_totals *totals, size_t size)
{
	uint64_t idle = module.loaded_ns / SECOND * IDLE_WATTS * JOULE;

	*totals = (struct etop_totals){
		.now_ns = clock_ns,
		.total = energy(jobs_uj(false) + jobs_uj(true) + idle),
		.live = energy(jobs_uj(false)),
		.exited = energy(jobs_uj(true)),
		.idle = energy(idle),
		.unattributed = energy(0),
	};
	return answer(0);
}

int fake_next_package(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_package *package, size_t size)
{
	*package = (struct etop_package){
		.cpus = 1,
		.floor_uw = { module.floorless ? ETOP_ABSENT :
						 IDLE_WATTS * JOULE },
	};
	return answer(!cursor->next++);
}

int fake_next_domain(struct etop *etop, struct etop_cursor *cursor,
		     struct etop_domain *domain, size_t size)
{
	return answer(0);
}

static const struct job *next_living(struct etop_cursor *cursor)
{
	while (cursor->next < module.count)
		if (!module.jobs[cursor->next++].end_ns)
			return &module.jobs[cursor->next - 1];
	return NULL;
}

static const struct job *next_ended(struct etop_cursor *cursor)
{
	return cursor->next < module.ended_count ?
		       module.ended[cursor->next++] :
		       NULL;
}

static int give_task(const struct job *job, struct etop_task *task)
{
	if (!job)
		return answer(0);
	*task = (struct etop_task){
		.id = job - module.jobs + 1,
		.phase = job->end_ns ? ETOP_ENDED : ETOP_ALIVE,
		.start_ns = job->start_ns,
		.end_ns = job->end_ns ?: ETOP_ABSENT,
		.energy = energy(job->uj),
	};
	memcpy(task->comm, job->name, sizeof(task->comm));
	return answer(1);
}

static int give_cgroup(const struct job *job, struct etop_cgroup *cgroup)
{
	if (!job)
		return answer(0);
	*cgroup = (struct etop_cgroup){
		.id = job - module.jobs + 1,
		.phase = job->end_ns ? ETOP_ENDED : ETOP_ALIVE,
		.end_ns = job->end_ns ?: ETOP_ABSENT,
		.uncertainty_uj = job->uncertainty_uj,
		.energy = energy(job == module.jobs ?
					 jobs_uj(false) + jobs_uj(true) :
					 job->uj),
		.own = energy(job->uj),
	};
	memcpy(cgroup->path, job->path, sizeof(job->path));
	return answer(1);
}

int fake_next_process(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_task *process, size_t size)
{
	return give_task(next_living(cursor), process);
}

int fake_next_exit(struct etop *etop, struct etop_cursor *cursor,
		   struct etop_task *process, size_t size)
{
	return give_task(next_ended(cursor), process);
}

int fake_next_program(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_program *program, size_t size)
{
	const struct job *job = next_ended(cursor);

	if (!job)
		return answer(0);
	*program = (struct etop_program){
		.id = cursor->next,
		.processes = 1,
		.next_exit = cursor->next,
		.energy = energy(job->uj),
	};
	memcpy(program->comm, job->name, sizeof(program->comm));
	return answer(1);
}

int fake_next_cgroup(struct etop *etop, struct etop_cursor *cursor,
		     struct etop_cgroup *cgroup, size_t size)
{
	return give_cgroup(next_living(cursor), cgroup);
}

int fake_next_removal(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_cgroup *cgroup, size_t size)
{
	return give_cgroup(next_ended(cursor), cgroup);
}
/* NOLINTEND(misc-unused-parameters) */

static struct job *start_job(const char *name, const char *path, uint64_t uj)
{
	struct job *job = &module.jobs[module.count++];

	*job = (struct job){ .uj = uj, .start_ns = clock_ns };
	snprintf(job->name, sizeof(job->name), "%.15s", name);
	snprintf(job->path, sizeof(job->path), "%s", path);
	return job;
}

static void end_job(struct job *job)
{
	job->end_ns = clock_ns + 1;
	module.ended[module.ended_count++] = job;
}

/* The first job has the root cgroup. */
static void load(void)
{
	memset(&module, 0, sizeof(module));
	start_job("init", "/", 0);
}

static void pass_a_second(void)
{
	clock_ns += SECOND;
	module.loaded_ns += SECOND;
	take_round(&exporter);
}

static void start_exporter(void)
{
	pods_open(&exporter.pods, "", "");
	charges_init(&exporter.charges, USUAL_SERIES, false);
	pass_a_second();
}

static char page[1 << 20];

static void scrape(void)
{
	FILE *file = fmemopen(page, sizeof(page), "w");

	write_page(file, &exporter);
	fclose(file);
	charges_retire(&exporter.charges);
}

/* The sum of a metric's series that hold this text, or -1 if there are none. */
static double total(const char *metric, const char *text)
{
	char *copy = strdup(page), *rest = copy, *line;
	size_t length = strlen(metric);
	double sum = NAN;

	while ((line = strsep(&rest, "\n")))
		if (!strncmp(line, metric, length) &&
		    strspn(line + length, "{ ") && strstr(line, text))
			sum = fmax(sum, 0) + strtod(strrchr(line, ' '), NULL);
	free(copy);
	return fmax(sum, -1);
}

#define EXPECT_TOTAL(expected, metric, text)                               \
	EXPECT_TRUE(fabs(total("etop_" metric, text) - (expected)) < 1e-4) \
	TH_LOG("it is %f", total("etop_" metric, text))

TEST(what_is_drawn_just_after_a_reload_is_counted)
{
	load();
	start_job("web", "/web.service", 100 * JOULE);
	start_exporter();
	module.jobs[1].uj += 3 * JOULE;
	pass_a_second();

	for (int reloads = 1; reloads <= 2; reloads++) {
		module.error = -ENODEV;
		/* The first time, no round sees that the module is away. */
		if (reloads == 2)
			pass_a_second();
		load();
		module.error = -ESTALE;
		start_job("web", "/web.service", 6 * JOULE)->start_ns = 0;
		end_job(start_job("cron", "/cron.service", 4 * JOULE));
		pass_a_second();
		pass_a_second();
		scrape();
		EXPECT_TOTAL(reloads, "reloads_total", "");
		EXPECT_TOTAL(3 + 6 * reloads, "cgroup_joules_total", "web");
		EXPECT_TOTAL(4 * reloads, "cgroup_joules_total", "cron");
		EXPECT_TOTAL(2 * reloads, "cgroup_idle_joules_total", "cron");
		EXPECT_TOTAL(3 + 6 * reloads, "program_joules_total", "web");
		EXPECT_TOTAL(4 * reloads, "program_joules_total", "cron");
		EXPECT_TOTAL(8 + 20 * reloads, "node_joules_total", "");
	}
}

TEST(an_error_in_any_request_loses_nothing)
{
	struct job *web;
	int rounds = 0;

	load();
	web = start_job("web", "/web.service", 0);
	start_exporter();
	for (bool failed = true; failed; rounds++) {
		web->uj += 2 * JOULE;
		end_job(start_job("cron", "/cron.service", JOULE));
		module.error = -ENOBUFS;
		module.calls_to_error = rounds;
		pass_a_second();
		failed = exporter.error;
		module.error = 0;
		pass_a_second();
	}
	scrape();
	EXPECT_LT(10, rounds);
	EXPECT_TOTAL(2 * rounds, "cgroup_joules_total", "web");
	EXPECT_TOTAL(rounds, "cgroup_joules_total", "cron");
	EXPECT_TOTAL(rounds, "program_joules_total", "cron");
	EXPECT_TOTAL(13 * rounds, "node_joules_total", "");
	EXPECT_TOTAL(0, "reloads_total", "");
}

/* 1,100 containers of 0.1 J each, then a service of 12 J. */
static void crowd(struct __test_metadata *_metadata, bool scraped)
{
	char path[96];

	load();
	start_exporter();
	for (int i = 0; i < 1100; i++) {
		snprintf(path, sizeof(path), "/docker/%064d", i);
		end_job(start_job(text_format("job%d", i).chars, path,
				  JOULE / 10));
		if (i % 100 < 99)
			continue;
		pass_a_second();
		if (scraped)
			scrape();
	}
	start_job("web", "/web.service", 12 * JOULE);
	pass_a_second();
	scrape();
	EXPECT_TOTAL(12, "cgroup_joules_total", "web.service");
	EXPECT_TOTAL(12, "program_joules_total", "web");
	EXPECT_TOTAL(102, "dropped_series_total", "cgroup");
	EXPECT_TOTAL(102, "dropped_series_total", "program");
}

TEST(a_service_gets_a_series_after_a_crowd_that_was_scraped)
{
	crowd(_metadata, true);
	EXPECT_TOTAL(0, "cgroup_joules_total", "\"other\"");
	EXPECT_TOTAL(10.2, "cgroup_retired_joules_total", "");
}

TEST(and_after_one_that_no_scrape_has_seen)
{
	crowd(_metadata, false);
	EXPECT_TOTAL(10.2, "cgroup_joules_total", "\"other\"");
	EXPECT_TOTAL(122, "cgroup_joules_total", "");
}

TEST(uncertainty_follows_what_was_drawn_since_the_start)
{
	struct job *web, *brief;

	load();
	web = start_job("web", "/web.service", 1000 * JOULE);
	web->uncertainty_uj = 50 * JOULE;
	start_exporter();
	scrape();
	EXPECT_TOTAL(-1, "cgroup_uncertainty_joules_total", "");

	/* The uncertainty of its whole life falls, to 4%. */
	web->uj += 100 * JOULE;
	web->uncertainty_uj = 44 * JOULE;
	brief = start_job("cron", "/cron.service", 10 * JOULE);
	brief->uncertainty_uj = 3 * JOULE;
	end_job(brief);
	pass_a_second();
	pass_a_second();
	scrape();
	EXPECT_TOTAL(4, "cgroup_uncertainty_joules_total", "web");
	EXPECT_TOTAL(3, "cgroup_uncertainty_joules_total", "cron");

	/* Runs are lost: some of a second's, and then all. */
	web->uj += JOULE;
	web->uncertainty_uj += 9 * JOULE;
	pass_a_second();
	web->uncertainty_uj += 10 * JOULE;
	pass_a_second();
	scrape();
	EXPECT_TOTAL(23, "cgroup_uncertainty_joules_total", "web");
}

TEST(time_without_idle_power_shows_after_it_has_passed)
{
	load();
	module.floorless = true;
	start_exporter();
	pass_a_second();
	module.floorless = false;
	for (int i = 0; i < 3; i++)
		pass_a_second();
	scrape();
	EXPECT_TOTAL(0, "floorless_packages", "");
	EXPECT_TOTAL(2, "floorless_seconds_total", "");
}

TEST(tenants_stay_apart_from_the_host_and_from_other)
{
	load();
	start_exporter();
	start_job("sshd", "/system.slice/ssh.service", JOULE);
	start_job("other", "/lxc.payload.red/system.slice/ssh.service",
		  2 * JOULE);
	start_job("sshd", "/user.slice/user@7.service/ssh.service", 4 * JOULE);
	pass_a_second();
	scrape();
	EXPECT_TOTAL(1, "cgroup_joules_total", "unit=\"ssh.service\"");
	EXPECT_TOTAL(2, "cgroup_joules_total",
		     "runtime=\"lxc\",container_id=\"red\"");
	EXPECT_TOTAL(4, "cgroup_joules_total",
		     "unit=\"user@7.service/ssh.service\"");
	EXPECT_TOTAL(0, "program_joules_total", "comm=\"other\"");
	EXPECT_TOTAL(2, "program_joules_total", "comm=\"other/\"");
}

TEST_HARNESS_MAIN
