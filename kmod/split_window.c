// SPDX-License-Identifier: GPL-2.0-only
/*
 * The open window: runs are cut off the lanes at its end and summed by payer.
 * It stays open for as long as the counter stands still.
 */
#include "split_window.h"

static void open_window(struct etop_window *window)
{
	window->start = window->end;
	window->time = 0;
	window->nr_runs = 0;
	window->disturbed =
		etop_max(window->ran_until + ETOP_TAIL_NS - window->start, 0);
}

void etop_window_init(struct etop_window *window)
{
	window->nr_shares = 1;
	window->ran_until = -ETOP_TAIL_NS;
}

void etop_window_offer(struct etop_window *window, struct etop_lane *lane)
{
	if (lane->next == lane->end)
		return;
	lane->link = window->lanes;
	window->lanes = lane;
}

static struct etop_share *share_of(struct etop_window *window,
				   struct etop_payer *payer)
{
	struct etop_share *share;

	if (!payer)
		return window->shares;
	if (payer->slot < window->nr_shares &&
	    window->shares[payer->slot].payer == payer)
		return &window->shares[payer->slot];
	if (window->nr_shares == ETOP_WINDOW_SHARES) {
		window->lost_runs++;
		return window->shares;
	}

	payer->slot = window->nr_shares++;
	payer->shares++;
	share = &window->shares[payer->slot];
	*share = (struct etop_share){ .payer = payer };
	return share;
}

/* Moves the part of @run before @until into the window. */
static void gather_run(struct etop_window *window, struct etop_lane *lane,
		       struct etop_run *run, s64 until)
{
	struct etop_share *share = share_of(window, run->payer);
	s64 end = etop_min(run->end, until);
	s64 extent = end - run->start;
	s64 time = run->time;

	if (end < run->end) {
		s64 whole = run->end - run->start;

		time = time == whole ?
			       extent :
			       etop_mul(time, etop_div(extent, whole, 30), 30);
	}

	if (!window->nr_runs++ || run->start < window->first_run)
		window->first_run = run->start;
	window->ran_until = etop_max(window->ran_until, end);
	window->disturbed +=
		etop_clamp(end - lane->ran_until, 0, extent + ETOP_TAIL_NS);
	lane->ran_until = etop_max(lane->ran_until, end);
	window->time += time;
	share->ran_until = etop_max(share->ran_until, end);
	share->time += time;

	run->start = end;
	run->time -= time;
}

/* Merged runs overlap, so a later one may be finished before an earlier one. */
static void gather_lane(struct etop_window *window, struct etop_lane *lane,
			s64 until)
{
	u32 index;

	for (index = lane->next; index != lane->end; index++) {
		struct etop_run *run = etop_run_at(lane, index);

		if (run->start < run->end) {
			if (run->start >= until)
				break;
			gather_run(window, lane, run, until);
		}
		if (run->start >= run->end && index == lane->next) {
			lane->next++;
			if (run->payer)
				run->payer->gathered++;
		}
	}
}

void etop_window_gather(struct etop_window *window, s64 until)
{
	struct etop_lane **link = &window->lanes, *lane;

	if (until <= window->end)
		return;
	window->end = until;

	while ((lane = *link)) {
		gather_lane(window, lane, until);
		if (lane->next == lane->end)
			*link = lane->link;
		else
			link = &lane->link;
	}
}

/* Gives up the shares that have no tail. */
static void release_shares(struct etop_window *window)
{
	u32 slot = 1;

	while (slot < window->nr_shares) {
		struct etop_share *share = &window->shares[slot];

		if (share->tail) {
			share->payer->slot = slot++;
			continue;
		}
		share->payer->shares--;
		*share = window->shares[--window->nr_shares];
	}
}

/* Opens the next window. Those who ran last stay, to pay for the tail. */
void etop_window_next(struct etop_window *window)
{
	struct etop_share *share;

	for_each_share(share, window) {
		if (window->time)
			share->tail = share->time;
		if (share->ran_until + ETOP_TAIL_NS <= window->end)
			share->tail = 0;
		share->time = 0;
	}
	release_shares(window);
	open_window(window);
}

/* Forgets all that ran before @until, and opens the next window there. */
void etop_window_drop(struct etop_window *window, s64 until)
{
	struct etop_share *share;

	etop_window_gather(window, until);
	for_each_share(share, window) {
		share->time = 0;
		share->tail = 0;
	}
	release_shares(window);
	open_window(window);
}

/* Hands the lanes back. Returns the time before which no run waits for a bill. */
s64 etop_window_finish(struct etop_window *window, s64 now)
{
	const struct etop_share *share;
	const struct etop_lane *lane;
	s64 billed = now;

	for (lane = window->lanes; lane; lane = lane->link)
		billed = etop_min(billed, etop_run_at(lane, lane->next)->start);
	window->lanes = NULL;

	if (window->nr_runs)
		billed = etop_min(billed, window->first_run);
	for_each_share(share, window)
		if (share->tail)
			return etop_min(billed, window->start - ETOP_TAIL_NS);
	return billed;
}
