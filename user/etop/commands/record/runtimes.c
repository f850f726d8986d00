// SPDX-License-Identifier: GPL-2.0-only
#include "index.h"
#include "runtimes.h"

/*
 * The JVM writes its map only as it exits, so it must keep all code until then. The
 * first flag lets one that is too old for the others start all the same.
 */
#define JVM_FLAGS                                                          \
	"-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions " \
	"-XX:+PreserveFramePointer -XX:+DumpPerfMapAtExit -XX:-MethodFlushing"

struct unnamed {
	uint64_t address;
	struct place *place;
};

/* Whether its maps are written only because we asked, and so are ours to delete. */
static bool asked[GENERATORS];

static void ask(enum generator generator, const char *variable,
		const char *flags)
{
	const char *old = getenv(variable) ?: "";
	char *both;

	asked[generator] = !perf_map_is_wanted(old);
	/* The user's flags come last, and so win. */
	if (asprintf(&both, "%s%s%s", flags, *old ? " " : "", old) < 0 ||
	    setenv(variable, both, 1))
		allocated(NULL);
	free(both);
}

void runtimes_ask_for_maps(void)
{
	ask(GENERATOR_NODE, "NODE_OPTIONS", NODE_FLAGS);
	ask(GENERATOR_JVM, "JAVA_TOOL_OPTIONS", JVM_FLAGS);
}

struct runtime *runtimes_find(struct runtimes *runtimes, pid_t pid)
{
	return index_find(&runtimes->index, &(uint64_t){ pid },
			  index_by_number);
}

static struct runtime *get(struct runtimes *runtimes, pid_t pid)
{
	return runtimes_find(runtimes, pid) ?:
					      index_add(&runtimes->index,
							&(struct runtime){ .pid = pid },
							sizeof(struct runtime), index_by_number);
}

static struct runtime *get_generating(struct runtimes *runtimes, pid_t pid)
{
	struct runtime *runtime = get(runtimes, pid);

	if (!runtime->generates)
		perf_map_open(&runtime->map, pid);
	runtime->generates = true;
	return runtime;
}

/* Python */

static void start_python(struct runtimes *runtimes, pid_t pid,
			 const struct binary *binary,
			 struct profile_python layout)
{
	struct runtime *runtime = get(runtimes, pid);

	runtime->python = binary;
	runtime->layout = layout;
	if (binary->python.known)
		runtimes->kernel.tell_of_python(runtimes->kernel.context, pid,
						&layout);
}

void runtimes_define(struct runtimes *runtimes, const struct profile_code *sent)
{
	struct runtime *runtime = runtimes_find(runtimes, (pid_t)sent->pid);
	uint64_t id = sent->message.id;

	if (runtime && runtime->python && runtime->python->python.known &&
	    !index_find(&runtime->codes, &id, index_by_number))
		allocated(tsearch(python_code_new(&runtime->python->python,
						  sent, runtimes->profile),
				  &runtime->codes, index_by_number));
}

struct place *runtimes_python_place(struct runtimes *runtimes,
				    struct runtime *runtime,
				    const struct profile_python_frame *frame)
{
	struct python_code *code = index_find(
		&runtime->codes, &(uint64_t){ frame->code }, index_by_number);
	struct profile *profile = runtimes->profile;

	if (code)
		return python_code_place(code, frame->position, profile);
	return profile_place(profile, (struct place){ .frame = profile_unknown(
							      profile, "") });
}

/* Generated code */

/* "JS:*hot /app.js:1:13". The mark says which compiler made it. */
static void name_javascript(struct profile *profile, char *name,
			    struct place *place)
{
	char *file, *line, *column, anonymous[32];

	name += strcspn(name, ":") + 1;
	name += strspn(name, "~^+*'");
	/* Both the name and the path may hold blanks. */
	file = strstr(name, " /")		?:
		       strstr(name, " file://") ?:
						  strrchr(name, ' ');
	column = file ? strrchr(file, ':') : NULL;
	line = column ? memrchr(file, ':', column - file) : NULL;
	if (line) {
		*file++ = *line++ = '\0';
		place->file = file;
		place->line = (int)strtol(line, NULL, 10);
	}
	snprintf(anonymous, sizeof(anonymous), "(anonymous:%d)", place->line);
	name = *name ? name : anonymous;
	place->frame = line ? profile_script(profile, name, file) :
			      profile_frame(profile, FRAME_USER, name, "Node");
}

/* "long Demo.hot(int)" */
static const char *java_method_in(char *name)
{
	char *parameters = strchr(name, '('), *blank = strchr(name, ' ');

	if (!parameters || !blank || blank > parameters ||
	    !memchr(blank, '.', parameters - blank))
		return name;
	*parameters = '\0';
	return blank + 1;
}

/* Names @unnamed, or with NULL gives a place that has the name. */
static struct place *place_named(struct profile *profile,
				 enum generator generator, const char *written,
				 struct place *unnamed)
{
	char *name = allocated(strdup(written));
	struct place place = { 0 };

	if (generator == GENERATOR_NODE && strchr(name, ':'))
		name_javascript(profile, name, &place);
	else if (generator == GENERATOR_JVM)
		place.frame = profile_frame(profile, FRAME_USER,
					    java_method_in(name), JVM_OBJECT);
	else
		place.frame = profile_frame(profile, FRAME_USER, name, "JIT");
	if (unnamed)
		profile_name_place(profile, unnamed, place);
	else
		unnamed = profile_place(profile, place);
	free(name);
	return unnamed;
}

static struct place *name_for_now(struct runtime *runtime, uint64_t time_ns,
				  uint64_t address, struct profile *profile)
{
	struct perf_name *name;

	/* A map has no times, so it is read as soon after a sample as can be. */
	if (time_ns > runtime->map_read_ns) {
		runtime->map_read_ns =
			(uint64_t)(1e9 * clock_s(CLOCK_MONOTONIC));
		perf_map_read(&runtime->map);
	}
	name = perf_map_find(&runtime->map, address);
	if (name && !name->place)
		name->place = place_named(profile, runtime->generator,
					  name->text, NULL);
	return name ? name->place : NULL;
}

struct place *runtimes_generated_place(struct runtimes *runtimes,
				       const struct profile_sample *sample,
				       uint64_t address, uint64_t frame_pointer,
				       const struct memory *stack)
{
	struct runtime *runtime = get_generating(runtimes, (pid_t)sample->pid);
	struct profile *profile = runtimes->profile;
	struct unnamed key = { address, NULL }, *known;

	/* The JVM's map is a snapshot, and the last one has the most. */
	if (runtime->generator == GENERATOR_JVM)
		key.place = jvm_interpreted(&runtime->jvm, address,
					    frame_pointer, stack, profile);
	else
		key.place = name_for_now(runtime, sample->message.time_ns,
					 address, profile);
	if (key.place)
		return key.place;
	known = index_find(&runtime->unnamed, &key, index_by_number);
	if (known)
		return known->place;
	key.place = profile_own_place(profile,
				      profile_unknown(profile, GENERATED_CODE));
	index_add(&runtime->unnamed, &key, sizeof(key), index_by_number);
	return key.place;
}

static void name_at_last(struct runtime *runtime, struct profile *profile)
{
	struct perf_map *map = &runtime->map;

	perf_map_read(map);
	if (runtime->unnamed && !map->size) {
		profile->flaws.mapless[runtime->generator] = true;
		profile->flaws.refused_map = map->refusal ?:
						     profile->flaws.refused_map;
	}
	for (struct unnamed *one;
	     (one = index_take(&runtime->unnamed, index_by_number));
	     free(one)) {
		const struct perf_name *name = perf_map_find(map, one->address);

		if (name)
			place_named(profile, runtime->generator, name->text,
				    one->place);
	}
}

/* Events */

void runtimes_map(struct runtimes *runtimes, pid_t pid,
		  const struct mapping *mapping)
{
	const struct binary *binary = mapping->binary;
	const uint64_t *landmarks = binary->symbols.landmarks;
	uint64_t linked = symbols_address(&binary->symbols, mapping->offset);
	uint64_t moved = mapping->start - linked;
	struct profile_python layout = binary->python.layout;
	struct runtime *runtime;

	if (linked == UINT64_MAX)
		return;
	layout.interpreters += moved;
	if (*binary->python.version)
		start_python(runtimes, pid, binary, layout);
	if (!landmarks[NODE_REGISTER] && !landmarks[JVM_FIELDS])
		return;
	runtime = get_generating(runtimes, pid);
	runtime->generator = landmarks[JVM_FIELDS] ? GENERATOR_JVM :
						     GENERATOR_NODE;
	if (asked[runtime->generator])
		perf_map_adopt(&runtime->map, pid);
	runtime->jvm.pid = pid;
	runtime->jvm.fields = landmarks[JVM_FIELDS] + moved;
	runtime->jvm.types = landmarks[JVM_TYPES] + moved;
}

void runtimes_fork(struct runtimes *runtimes, pid_t parent, pid_t child)
{
	const struct runtime *from = runtimes_find(runtimes, parent);

	runtimes_end(runtimes, child);
	if (from && from->python)
		start_python(runtimes, child, from->python, from->layout);
}

static void end(struct runtimes *runtimes, struct runtime *runtime, bool gone)
{
	if (runtime->python)
		runtimes->kernel.tell_of_python(runtimes->kernel.context,
						(pid_t)runtime->pid, NULL);
	if (runtime->generates) {
		name_at_last(runtime, runtimes->profile);
		if (gone)
			perf_map_delete(&runtime->map);
		perf_map_close(&runtime->map);
	}
	jvm_free(&runtime->jvm);
	tdestroy(runtime->codes, free);
	free(runtime);
}

void runtimes_end(struct runtimes *runtimes, pid_t pid)
{
	struct runtime *runtime = runtimes_find(runtimes, pid);

	if (!runtime)
		return;
	tdelete(runtime, &runtimes->index, index_by_number);
	end(runtimes, runtime, true);
}

void runtimes_finish(struct runtimes *runtimes)
{
	for (struct runtime *runtime;
	     (runtime = index_take(&runtimes->index, index_by_number));)
		end(runtimes, runtime, false);
}
