// SPDX-License-Identifier: GPL-2.0-only
// Zoom and search. Names are only ever read and written as text.
"use strict";

const NARROWEST_LABELLED_PX = 32;
const PADDING_PX = 10;
const VALUE_GAP_PX = 8;

const page = document.documentElement;
const [graph, header, title, details, matched, reset, search] =
	["frames", "header", "title", "details", "matched", "reset", "search"]
		.map(id => document.getElementById(id));
const hint = details.textContent + " Click a frame to zoom.";
const fullTitle = title.textContent;

// Callers come before their callees, and otherwise from left to right.
const frames = new Map([...graph.children].map(element => [element, {
	element,
	name: element.querySelector("tspan").textContent,
	depth: Number(element.dataset.depth),
	start: Number(element.dataset.start),
	end: Number(element.dataset.start) + Number(element.dataset.uj),
}]));
const [root] = frames.values();
let focus = root;

function energyText(uj) {
	const units = ["\u00b5J", "mJ", "J", "kJ", "MJ"];
	let unit = 0;

	for (; uj >= 999.5 && unit + 1 < units.length; unit++)
		uj /= 1000;
	return `${uj.toFixed(unit ? (uj < 99.95) + (uj < 9.995) : 0)} ${units[unit]}`;
}

// Measures text without laying out the page each time.
const ruler = document.createElementNS("http://www.w3.org/1999/xhtml", "canvas")
	.getContext("2d");
ruler.font = getComputedStyle(page).font;

// A value is shown whole or not at all, since part of one is another value.
function fitLabel({element, name}, pixels) {
	const [label, value] = element.querySelectorAll("tspan");
	const room = pixels - PADDING_PX;
	const needed = ruler.measureText(name).width;
	const valueRoom = room - needed - VALUE_GAP_PX;
	let text = name;

	value.style.display =
		ruler.measureText(value.textContent).width > valueRoom ? "none" : "";
	if (needed > room) {
		const letters = [...name];

		letters.length = Math.floor(letters.length * room / needed);
		do
			text = letters.join("") + "\u2026";
		while (ruler.measureText(text).width > room && letters.pop());
	}
	label.textContent = text;
}

function zoom(target) {
	const span = target.end - target.start;
	const pixels = graph.width.baseVal.value;

	focus = target;
	reset.hidden = target === root;
	for (const frame of frames.values()) {
		const {element, depth, start, end} = frame;
		const from = Math.max(start, target.start);
		const width = (Math.min(end, target.end) - from) / span;

		element.classList.toggle("outside", width <= 0);
		if (width <= 0)
			continue;
		element.classList.toggle("caller", depth < target.depth);
		if (!element.classList.toggle("narrow",
			width * pixels < NARROWEST_LABELLED_PX))
			fitLabel(frame, width * pixels);
		element.setAttribute("x", `${100 * (from - target.start) / span}%`);
		element.setAttribute("width", `${100 * width}%`);
	}
}

// A name such as operator[] or [unknown] is text first, and only then a pattern.
function matcher(query) {
	const lower = query.toLowerCase();
	const holdsText = name => name.toLowerCase().includes(lower);

	if ([...frames.values()].some(frame => holdsText(frame.name)))
		return holdsText;
	try {
		const pattern = new RegExp(query, "i");

		return name => pattern.test(name);
	} catch {
		return holdsText;
	}
}

function highlight() {
	const query = search.value;
	const matches = matcher(query);
	let uj = 0, counted = 0;

	for (const frame of frames.values()) {
		const match = query !== "" && frame !== root && matches(frame.name);

		frame.element.classList.toggle("match", match);
		// What a match calls is part of it already.
		if (match && frame.start >= counted) {
			uj += frame.end - frame.start;
			counted = frame.end;
		}
	}
	page.classList.toggle("searching", query !== "");
	if (!query)
		matched.textContent = "";
	else if (!uj)
		matched.textContent = "No match";
	else
		matched.textContent =
			`${graph.dataset.pruned === "1" ? "\u2265 " : ""}` +
			`${(100 * uj / root.end).toFixed(1)}% \u00b7 ${energyText(uj)}`;
}

function frameAt(event) {
	return frames.get(event.target.closest(".frame"));
}

// The values come first, since a name can be longer than the window is wide.
function describe(frame) {
	details.classList.toggle("hovered", Boolean(frame));
	details.textContent = frame ?
		frame.element.querySelector("title").textContent
			.split("\n").reverse().join(" \u00b7 ") : hint;
}

function fitTitle() {
	const room = graph.width.baseVal.value - 470;
	const letters = [...fullTitle];

	title.textContent = fullTitle;
	while (letters.length > 12 && title.getComputedTextLength() > room) {
		letters.pop();
		title.textContent = letters.join("") + "\u2026";
	}
}

function layOut() {
	fitTitle();
	zoom(focus);
}

function onKey(event) {
	const find = event.key === "f" && (event.ctrlKey || event.metaKey);

	if (event.key === "Escape") {
		search.value = "";
		search.blur();
		highlight();
		zoom(root);
	} else if ((find || event.key === "/") && event.target !== search) {
		event.preventDefault();
		search.focus();
		search.select();
	}
}

if (root) {
	page.classList.add("live");
	graph.addEventListener("click", event => zoom(frameAt(event) ?? focus));
	graph.addEventListener("mouseover", event => describe(frameAt(event)));
	graph.addEventListener("mouseout", () => describe());
	reset.addEventListener("click", () => zoom(root));
	search.addEventListener("input", highlight);
	addEventListener("keydown", onKey);
	addEventListener("resize", layOut);
	addEventListener("scroll", () =>
		header.setAttribute("transform", `translate(0 ${scrollY})`));
	describe();
	layOut();
	// A tall graph is read from its root.
	addEventListener("load", () => scrollTo(0, page.height.baseVal.value));
}
