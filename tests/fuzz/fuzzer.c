// SPDX-License-Identifier: GPL-2.0-only
/* Runs the target in ETOP_FUZZ_TARGET on one input, and judges what it prints. */
#include <err.h>
#include <locale.h>
#include <unistd.h>
#include <wctype.h>

#include "base/jsonl.h"
#include "fuzz.h"

static const struct {
	const char *name;
	target_fn *run;
} targets[] = {
	{ "arguments", fuzz_arguments }, { "baseline", fuzz_baseline },
	{ "frames", fuzz_frames },	 { "keys", fuzz_keys },
	{ "machine", fuzz_machine },	 { "meter", fuzz_meter },
	{ "names", fuzz_names },	 { "record", fuzz_record },
	{ "replies", fuzz_replies },
};

void check_failed(const char *file, int line, const char *condition)
{
	dprintf(STDERR_FILENO, "%s:%d: false: %s\n", file, line, condition);
	abort();
}

void check_json(char *text)
{
	json_tokener *tokener = allocated(json_tokener_new());

	json_object_put(jsonl_parse(tokener, text, strlen(text),
				    JSON_TOKENER_VALIDATE_UTF8));
	CHECK(json_tokener_get_error(tokener) == json_tokener_success);
	json_tokener_free(tokener);
	free(text);
}

void check_printable(char *text)
{
	size_t room = strlen(text) + 1;
	wchar_t *wide = allocated(calloc(room, sizeof(*wide)));

	CHECK(mbstowcs(wide, text, room) != (size_t)-1);
	for (const wchar_t *c = wide; *c; c++)
		CHECK(*c == '\n' || iswprint(*c));
	free(wide);
	free(text);
}

static target_fn *choose_target(void)
{
	const char *name = getenv("ETOP_FUZZ_TARGET") ?: "";

	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		errx(EXIT_FAILURE, "the locale C.UTF-8 is missing");
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (!strcmp(targets[i].name, name))
			return targets[i].run;
	errx(EXIT_USAGE,
	     "ETOP_FUZZ_TARGET must name a target of docs/testing.md");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static target_fn *target;
	FILE *out = stdout, *errors = stderr;
	char *input, *printed;
	size_t length;

	if (!target)
		target = choose_target();
	input = memcpy(allocated(calloc(size + 1, 1)), data, size);
	stdout = stderr = allocated(open_memstream(&printed, &length));
	world_enter();
	target(input, size);
	world_leave();
	fclose(stdout);
	stdout = out;
	stderr = errors;

	if (getenv("ETOP_FUZZ_SHOW"))
		fputs(printed, stdout);
	check_printable(printed);
	free(input);
	return 0;
}
