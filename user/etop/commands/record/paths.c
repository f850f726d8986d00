// SPDX-License-Identifier: GPL-2.0-only
/* The places and paths of a profile, while it is being recorded. */
#include "calls.h"
#include "index.h"

static int compare_texts(const void *left, const void *right)
{
	return strcmp(left, right);
}

/* One copy of each, so that files compare by their addresses. */
static const char *keep_file(struct profile *profile, const char *file)
{
	file = file ?: "";
	return index_find(&profile->file_index, file, compare_texts) ?:
		       index_add(&profile->file_index, file, strlen(file) + 1,
				 compare_texts);
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	if (a->frame != b->frame)
		return COMPARE((uintptr_t)a->frame, (uintptr_t)b->frame);
	if (a->file != b->file)
		return COMPARE((uintptr_t)a->file, (uintptr_t)b->file);
	return COMPARE(a->line, b->line) ?: COMPARE(a->inlined, b->inlined);
}

static struct place *add_place(struct profile *profile, struct place place)
{
	struct place *kept = allocated(malloc(sizeof(*kept)));

	*kept = place;
	kept->number = profile->place_count;
	profile->places = make_room(profile->places, &profile->place_capacity,
				    profile->place_count, sizeof(void *));
	return profile->places[profile->place_count++] = kept;
}

struct place *profile_place(struct profile *profile, struct place place)
{
	struct place *found;

	place.file = keep_file(profile, place.file);
	found = index_find(&profile->place_index, &place, compare_places);
	if (found)
		return found;
	found = add_place(profile, place);
	allocated(tsearch(found, &profile->place_index, compare_places));
	return found;
}

struct place *profile_own_place(struct profile *profile, struct frame *frame)
{
	return add_place(profile, (struct place){ .frame = frame, .file = "" });
}

void profile_name_place(struct profile *profile, struct place *unnamed,
			struct place name)
{
	unnamed->frame = name.frame;
	unnamed->file = keep_file(profile, name.file);
	unnamed->line = name.line;
}

static int compare_paths(const void *left, const void *right)
{
	const struct path *a = left, *b = right;

	if (a->caller != b->caller)
		return COMPARE((uintptr_t)a->caller, (uintptr_t)b->caller);
	return COMPARE((uintptr_t)a->place, (uintptr_t)b->place);
}

struct path *profile_known_path(struct profile *profile, struct path *caller,
				struct place *place)
{
	struct path key = { .caller = caller, .place = place };

	if (caller->last_callee && caller->last_callee->place == place)
		return caller->last_callee;
	return index_find(&profile->path_index, &key, compare_paths);
}

struct path *profile_path(struct profile *profile, struct path *caller,
			  struct place *place)
{
	struct path key = { .caller = caller, .place = place };
	struct path *path = profile_known_path(profile, caller, place);

	if (!path) {
		path = index_add(&profile->path_index, &key, sizeof(key),
				 compare_paths);
		profile->paths = make_room(profile->paths,
					   &profile->path_capacity,
					   profile->path_count, sizeof(void *));
		profile->paths[profile->path_count++] = path;
		place->on_path = true;
	}
	return caller->last_callee = path;
}

/* Moves each cost to the path of lines that its own stands for. */
void paths_spell_out(struct profile *profile)
{
	size_t count = profile->path_count;

	profile->outside.spelt_out = &profile->outside;
	for (size_t i = 0; i < count; i++) {
		struct path *path = profile->paths[i];
		struct path *to = path->caller->spelt_out;
		struct place *itself[] = { path->place, NULL };

		for (struct place **line = path->place->lines ?: itself; *line;
		     line++)
			to = profile_path(profile, to, *line);
		path->spelt_out = to;
		if (to == path)
			continue;
		to->self.uj += path->self.uj;
		to->self.runtime_ns += path->self.runtime_ns;
		to->samples += path->samples;
		path->self = (struct cost){ 0 };
		path->samples = 0;
	}
}

void paths_free(struct profile *profile)
{
	index_drop(profile->place_index);
	tdestroy(profile->path_index, free);
	tdestroy(profile->file_index, free);
	for (size_t i = 0; i < profile->place_count; i++) {
		free(profile->places[i]->lines);
		free(profile->places[i]);
	}
	free(profile->places);
	free(profile->paths);
}
