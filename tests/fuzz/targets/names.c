// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a name: in each form of output, and as a cgroup's path. */
#include <math.h>

#include "../fuzz.h"
#include "commands/report/when.h"
#include "snapshot/programs.h"
#include "system/tariff.h"
#include "base/csv.h"
#include "base/jsonl.h"
#include "snapshot/names.h"

static void check_terminal(const char *name, int width)
{
	struct text printable = text_printable(name);
	struct text fitted = text_fitted(printable.chars, width);
	char *escaped = text_escaped(name, ";");

	CHECK(!strchr(printable.chars, '\n') && !strpbrk(escaped, "\n;"));
	CHECK(!strcmp(text_printable(printable.chars).chars, printable.chars));
	CHECK(text_width(fitted.chars) == abs(width));
	printf("%s\n%s\n", printable.chars, fitted.chars);
	check_printable(escaped);
}

/* One field on one line, which a spreadsheet will not run. */
static void check_csv(const char *name)
{
	bool quoted = false;
	char *field;
	size_t size;
	struct csv csv = { .file = allocated(open_memstream(&field, &size)) };

	csv_text(&csv, name);
	fclose(csv.file);
	CHECK(!strspn(field + (*field == '"'), "=+-@"));
	for (const char *c = field; *c; c++) {
		quoted ^= *c == '"';
		CHECK(*c != '\n' && (quoted || *c != ','));
	}
	CHECK(!quoted);
	check_printable(field);
}

static void check_string(const char *name)
{
	json_object *string = jsonl_string(name);

	check_json(allocated(strdup(json_object_to_json_string(string))));
	json_object_put(string);
}

/* Its first bytes as a value, which must not turn into another. */
static void check_number(const char *bytes)
{
	double number;

	memcpy(&number, bytes, sizeof(number));
	CHECK(!isfinite(number) ||
	      fabs(strtod(text_number(number, 3).chars, NULL) - number) <=
		      1e-3 * (1 + fabs(number)));
}

static void check_workload(const char *path)
{
	struct etop_workload named;
	size_t id, uid;

	CHECK(!etop_name_workload(path, &named, sizeof(named)));
	id = strlen(named.container_id);
	uid = strlen(named.pod_uid);
	CHECK(!id == !*named.runtime && (!uid || uid == 32 || uid == 36));
	CHECK(id < 64 || strstr(path, named.container_id));
	CHECK(strstr(path, strrchr(named.unit, '/') ?: named.unit));
	free(workload_label(&named));
}

static bool is_owned(const char *name)
{
	return !*name || strstr(name, "a.service") == name;
}

/* Whatever a tenant puts below its cgroup is named as the tenant's. */
static void check_tenant(const char *below)
{
	struct etop_workload named;
	char path[ETOP_PATH_MAX];

	snprintf(path, sizeof(path), "/a.service/%s", below);
	CHECK(!etop_name_workload(path, &named, sizeof(named)));
	CHECK(*named.unit && is_owned(named.unit) && !*named.pod_uid);
	CHECK(!*named.slurm_job);
	CHECK(is_owned(named.container_id) && is_owned(named.vm));
}

/* The same bytes as a command line, a time and a rate. */
static void check_typed(const char *input, size_t size)
{
	char script[SCRIPT_SIZE], app[APP_SIZE];
	struct tariff tariff = NO_TARIFF;
	struct when when;

	script_in(input, size, script);
	CHECK(memmem(input, size, script, strlen(script)));
	app_in(input, app);
	CHECK(!when_parse(&when, input, 1e9) || isfinite(when.time));
	CHECK(tariff_parse_price(&tariff, input) || tariff.price >= 0);
	CHECK(tariff_parse_carbon(&tariff, input) || tariff.carbon >= 0);
}

void fuzz_names(char *input, size_t size)
{
	check_terminal(input, (int)(size % 81) - 40);
	check_csv(input);
	check_string(input);
	if (size >= sizeof(double))
		check_number(input);
	check_workload(input);
	check_tenant(input);
	check_typed(input, size);
}
