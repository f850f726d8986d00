// SPDX-License-Identifier: GPL-2.0-only
/*
 * The flame graph: a frame's width is its energy, and its colour its power.
 * It is whole without its script, as when a page shows it as an image.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/embed.h"
#include "base/text.h"
#include "base/util.h"
#include "base/xml.h"
#include "calls.h"

/* Heights, in pixels. */
#define HEADER 104
#define ROW 20
#define LEAST_ROWS 6
#define NOTE 18
#define GAP 14

/* Percentages of the whole. */
#define NARROWEST 0.01
#define NARROWEST_LABELLED 2
#define NARROWEST_IN_SCALE 1 /* the power of a narrower one is mostly noise */

#define LEGEND_STEPS 8

EMBED(flame_style, "user/etop/commands/record/flame.css");
EMBED(flame_script, "user/etop/commands/record/flame.js");

struct graph {
	FILE *stream;
	const struct profile *profile;
	int rows;
	double most_watts;
	bool pruned;
};

/* Three digits, in the unit that suits. */
static struct text energy_text(uint64_t uj)
{
	static const char *const units[] = { "&#181;J", "mJ", "J", "kJ", "MJ" };
	double value = (double)uj;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	return text_format("%.*f %s",
			   unit ? (value < 99.95) + (value < 9.995) : 0, value,
			   units[unit]);
}

/* The heat is from 0 to 1. Dark text can be read on all of these. */
static struct text colour(enum frame_kind kind, double heat)
{
	static const int warm[][3] = { { 255, 243, 176 },
				       { 253, 184, 92 },
				       { 243, 104, 76 } };
	static const int cold[][3] = { { 219, 239, 250 },
				       { 158, 203, 240 },
				       { 112, 151, 232 } };
	const int(*stops)[3] = kind == FRAME_KERNEL ? cold : warm;
	double part = 2 * fmin(fmax(heat, 0), 1);
	int from = part > 1, rgb = 0;

	if (kind == FRAME_THREAD)
		return text_format("#dcd7cf");
	if (kind == FRAME_GAP)
		return text_format("#ebe9e5");
	for (int i = 0; i < 3; i++)
		rgb = rgb << 8 |
		      (int)lround(stops[from][i] +
				  (part - from) * (stops[from + 1][i] -
						   stops[from][i]));
	return text_format("#%06x", rgb);
}

static double width_of(const struct graph *graph, const struct node *node)
{
	return profile_share(graph->profile, node->total.uj);
}

static void measure(struct graph *graph)
{
	const struct node *node;

	for (node = &graph->profile->root; node; node = profile_next(node)) {
		double width = width_of(graph, node);

		if (width < NARROWEST)
			graph->pruned |= node->total.uj > 0;
		else if (node->depth >= graph->rows)
			graph->rows = node->depth + 1;
		if (width >= NARROWEST_IN_SCALE)
			graph->most_watts = fmax(graph->most_watts,
						 cost_watts(node->total));
	}
	graph->most_watts = fmax(round(graph->most_watts), 1);
}

static void write_tooltip(const struct graph *graph, const struct node *node,
			  const struct frame *frame)
{
	FILE *stream = graph->stream;

	fputs("<title>", stream);
	xml_put_name(stream, frame->name);
	if (*frame->object && frame->kind != FRAME_UNKNOWN) {
		fputs(" in ", stream);
		xml_put_name(stream,
			     *frame->source ? frame->source : frame->object);
	}
	if (node->line) {
		fprintf(stream, ", line %d", node->line);
	} else if (frame->costliest) {
		fputs(frame->costliest->inlined ? ", inlined, at " : ", at ",
		      stream);
		xml_put_name(stream, frame->costliest->file);
		fprintf(stream, ":%d", frame->costliest->line);
	}
	fprintf(stream, "\n%s (%.2f%%)", energy_text(node->total.uj).chars,
		width_of(graph, node));
	if (node->self.uj && node->first_child)
		fprintf(stream, ", %s itself",
			energy_text(node->self.uj).chars);
	if (node->total.runtime_ns)
		fprintf(stream, " &#183; %.1f W for %.1f ms",
			cost_watts(node->total),
			(double)node->total.runtime_ns / 1e6);
	fputs("</title>", stream);
}

/* Each is a viewport of its own, which clips its label. */
static void write_frame(const struct graph *graph, const struct node *node,
			uint64_t start_uj)
{
	static const struct frame all = { .kind = FRAME_THREAD,
					  .name = "all",
					  .object = "" };
	const struct frame *frame = node->frame ? node->frame : &all;
	char *label = node->frame ? node_label(node) : NULL;
	double width = width_of(graph, node);
	FILE *stream = graph->stream;

	fprintf(stream,
		"<svg class=\"frame%s%s\" x=\"%.4f%%\" y=\"%d\" width=\"%.4f%%\" height=\"%d\" data-depth=\"%d\" data-start=\"%" PRIu64
		"\" data-uj=\"%" PRIu64 "\">",
		frame->kind >= FRAME_UNKNOWN ? " vague" : "",
		width < NARROWEST_LABELLED ? " narrow" : "",
		profile_share(graph->profile, start_uj),
		(graph->rows - 1 - node->depth) * ROW, width, ROW, node->depth,
		start_uj, node->total.uj);
	write_tooltip(graph, node, frame);
	fprintf(stream,
		"<rect width=\"100%%\" height=\"%d\" rx=\"3\" fill=\"%s\"/><text x=\"6\" y=\"14\"><tspan>",
		ROW,
		colour(frame->kind, cost_watts(node->total) / graph->most_watts)
			.chars);
	xml_put_name(stream, label ?: frame->name);
	free(label);
	fprintf(stream, "</tspan><tspan dx=\"8\">%s</tspan></text></svg>\n",
		energy_text(node->total.uj).chars);
}

static void write_frames(const struct graph *graph)
{
	const struct node *node;
	/* Where the next frame starts, at each depth. */
	uint64_t *next_uj =
		allocated(calloc(graph->rows + 1, sizeof(*next_uj)));

	fprintf(graph->stream,
		"<svg id=\"frames\" x=\"1.5%%\" y=\"%d\" width=\"97%%\" height=\"%d\" data-pruned=\"%d\">\n",
		HEADER, graph->rows * ROW, graph->pruned);
	for (node = &graph->profile->root; node; node = profile_next(node)) {
		if (node->depth >= graph->rows)
			continue;
		if (width_of(graph, node) >= NARROWEST)
			write_frame(graph, node, next_uj[node->depth]);
		next_uj[node->depth + 1] = next_uj[node->depth];
		next_uj[node->depth] += node->total.uj;
	}
	fputs("</svg>\n", graph->stream);
	free(next_uj);
}

static void write_scale(const struct graph *graph, enum frame_kind kind,
			const char *label, int x)
{
	fprintf(graph->stream,
		"<text class=\"small end\" x=\"%d\" y=\"58\">%s 0</text>",
		x - 5, label);
	for (int i = 0; i < LEGEND_STEPS; i++, x += 8)
		fprintf(graph->stream,
			"<rect x=\"%d\" y=\"49\" width=\"8\" height=\"10\" fill=\"%s\"/>",
			x, colour(kind, i / (LEGEND_STEPS - 1.0)).chars);
	fprintf(graph->stream,
		"<text class=\"small\" x=\"%d\" y=\"58\">%.0f W</text>\n",
		x + 5, graph->most_watts);
}

static void write_header(const struct graph *graph, const char *title)
{
	const struct profile *profile = graph->profile;
	FILE *stream = graph->stream;

	fprintf(stream,
		"<g id=\"header\"><rect class=\"paper\" width=\"100%%\" height=\"%d\"/>\n"
		"<text id=\"title\" x=\"1.5%%\" y=\"32\">",
		HEADER - 6);
	xml_put(stream, title, strlen(title));
	fprintf(stream,
		"</text>\n<text id=\"summary\" x=\"1.5%%\" y=\"58\"><tspan class=\"strong\">%s</tspan> in %.2f s%s%s</text>\n",
		energy_text(profile->root.total.uj).chars, profile->seconds,
		profile->modelled ?
			" <tspan class=\"warning\">modelled</tspan>" :
			"",
		profile->simulated ?
			" <tspan class=\"warning\">on simulated silicon</tspan>" :
			"");
	fputs("<text id=\"details\" x=\"1.5%\" y=\"86\">Width is energy. Colour is the power drawn while running.</text>\n"
	      "<svg x=\"98.5%\" overflow=\"visible\">\n",
	      stream);
	write_scale(graph, FRAME_USER, "user", -272);
	write_scale(graph, FRAME_KERNEL, "kernel", -102);
	fputs("<foreignObject id=\"controls\" x=\"-560\" y=\"10\" width=\"562\" height=\"34\">"
	      "<div xmlns=\"http://www.w3.org/1999/xhtml\">"
	      "<output id=\"matched\"/>"
	      "<button id=\"reset\" hidden=\"\">Reset zoom</button>"
	      "<input id=\"search\" type=\"search\" placeholder=\"Search  /\" aria-label=\"Search\" spellcheck=\"false\"/>"
	      "</div></foreignObject></svg></g>\n",
	      stream);
}

static int count_lines(const char *text)
{
	int lines = 0;

	for (; *text; text++)
		lines += *text == '\n';
	return lines;
}

static void write_notes(FILE *stream, const char *notes, int y)
{
	for (const char *end; (end = strchr(notes, '\n')); notes = end + 1) {
		y += NOTE;
		fprintf(stream, "<text class=\"small\" x=\"1.5%%\" y=\"%d\">",
			y);
		xml_put(stream, notes, end - notes);
		fputs("</text>\n", stream);
	}
}

void write_flame_graph(FILE *stream, const struct profile *profile)
{
	struct graph graph = { stream, profile, LEAST_ROWS, 0, false };
	char *title = profile_title(profile), *notes = profile_notes(profile);
	int bottom;

	measure(&graph);
	bottom = HEADER + graph.rows * ROW + GAP / 2;
	fprintf(stream,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%d\" data-version=\"1\">\n"
		"<title>Energy flame graph of ",
		bottom + count_lines(notes) * NOTE + GAP);
	xml_put(stream, title, strlen(title));
	fprintf(stream,
		"</title>\n<style><![CDATA[\n%s]]></style>\n"
		"<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
		flame_style);
	write_frames(&graph);
	write_notes(stream, notes, bottom);
	write_header(&graph, title);
	fprintf(stream, "<script><![CDATA[\n%s]]></script>\n</svg>\n",
		flame_script);
	free(notes);
	free(title);
}
