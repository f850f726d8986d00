// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: chronicle day|sparse|NAMES FILE END
 *
 * Writes a made-up history that ends at the Unix time END: a laptop's day in
 * minutes, the same in hours after 150 other days, or over two years in
 * which so many programs and services are always at work.
 */
#define _GNU_SOURCE
#include "../unit/logged.h"

#define HOUR 3600.0
#define DAY (24 * HOUR)
#define DAYS 150
#define APPS "/user.slice/user-1000.slice/user@1000.service/app.slice/"

static struct job *browser, *call, *editor, *compiler, *indexer, *shell;
static double step_s;

static double wobble(void)
{
	static unsigned int state = 1;

	state = state * 1103515245 + 12345;
	return 0.6 + 0.8 * (state >> 16 & 1023) / 1023;
}

static void spend(double hours, double browsing, double calling,
		  double building)
{
	for (int i = 0; i < hours * HOUR / step_s; i++) {
		browser->watts = browsing * wobble();
		call->watts = calling * wobble();
		editor->watts = (building ? 0.7 : 0) * wobble();
		compiler->watts = i % 24 < 9 ? building * wobble() : 0;
		indexer->watts = i % 60 < 5 ? 2.5 * wobble() : 0.02;
		shell->watts = (0.2 + calling / 10) * wobble();
		log_for(1, step_s);
	}
	save();
}

static void live_a_day(void)
{
	give_battery(step_s < HOUR ? 55 : 80, false);
	spend(2, 1.5, 0, 9);
	laptop.moment.battery.in_use = true;
	spend(1, 2.5, 0, 0);
	spend(1, 0.5, 4, 0);
	suspend(2 * HOUR, 0.9 * 3600);
	sample();
	spend(1, 1, 0, 6);
	reboot(HOUR, 0.1 * 3600);
	spend(1, 1.5, 0, 0);
}

static void write_laptop(bool sparse, double end)
{
	browser = add_job("firefox", 0, APPS "app-gnome-firefox-2210.scope");
	call = add_job("zoom", 0, APPS "app-flatpak-us.zoom.Zoom-3121.scope");
	editor = add_job("code", 0, APPS "snap.code.code-0f1e.scope");
	compiler = add_job("cc1plus", 0, APPS "vte-spawn-77.scope");
	indexer = add_job(sparse ? "=<b>\033[2J\"&\xff" : "tracker-miner",
			  4000000, "/system.slice/index.service");
	shell = add_job("gnome-shell", 0, APPS "org.gnome.Shell.service");
	laptop.screen_watts = 3;
	laptop.charger_watts = 11;
	step_s = sparse ? HOUR : 60;
	laptop.moment.time = end - 9 * HOUR - 2 - (sparse ? DAYS * DAY : 0);
	start_logger();
	for (int day = 0; sparse && day < DAYS; day++) {
		spend(1, 2, 0, 0);
		suspend(23 * HOUR, 0);
		sample();
	}
	live_a_day();
}

static void log_and_save(int count, double seconds)
{
	for (int i = 0; i < count; i++) {
		for (int job = 0; job < laptop.job_count; job++)
			laptop.jobs[job].watts = wobble();
		log_for(1, seconds);
		if (i % 60 == 59)
			save();
	}
}

static void write_years(int names, double end)
{
	for (int i = 0; i < names && i < MOST_JOBS; i++)
		add_job(text_format("program-%d", i).chars, i % 4,
			text_format("/system.slice/service-%d.service", i)
				.chars);
	laptop.moment.time = end - 834 * DAY;
	start_logger();
	log_and_save(740, DAY);
	log_and_save(91 * 24, HOUR);
	log_and_save(3 * 24 * 60, 60);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	laptop.path = argv[2];
	if (*argv[1] > '9')
		write_laptop(!strcmp(argv[1], "sparse"), strtod(argv[3], NULL));
	else
		write_years((int)strtol(argv[1], NULL, 10),
			    strtod(argv[3], NULL));
	if (!save())
		return 1;
	kill_logger();
	return 0;
}
