// SPDX-License-Identifier: GPL-2.0-only
/*
 * Learning who draws what, from how power changes as tasks come and go. Each window
 * is one equation, with a term for each task and a few for the package.
 * docs/learning.md writes it out.
 */
#include "split.h"

#define MIN_TYPICAL (ETOP_WATT / 1024)

/* In milliseconds. An idle i7 skips a fifth of its updates. */
#define LAG_DEVIATION (ETOP_ONE / 5)

/* How much less sure an estimate gets for each unit of news. */
#define DRIFT (ETOP_ONE / 4096)

/* What is usual is the mean over this much running. */
#define USUAL_NS (256 * ETOP_MS)

/* That changes slowly, so only one window in so many is asked. */
#define CENSUS_WINDOWS 4

/* A weight that is known this well can do with longer windows. */
#define SETTLED (ETOP_ONE / 20)

/* Less news is not worth its cost. In a crowd, it takes this for each task. */
#define LEAST_NEWS (ETOP_ONE / 8192)
#define CROWD 256

/* One class of the open window, while it is being learned from. */
struct study {
	struct etop_lesson lesson;
	struct etop_split *split;
	struct etop_model *model;
	struct etop_laws *laws;
	unsigned int class;
	s64 least_news; /* of a task */
	u32 terms; /* a bit for each of the others that has news */
};

void etop_model_init(struct etop_model *model, bool learn)
{
	unsigned int stage;

	etop_filter_init(&model->filter);
	for_each_stage(stage)
		model->terms[ETOP_TERM_AWAKE + stage].deviation =
			learn ? ETOP_STRANGER : 0;
	model->terms[ETOP_TERM_LAG].deviation = LAG_DEVIATION;
	model->terms[ETOP_TERM_DOZE].deviation = LAG_DEVIATION;
}

static s64 typical_power(const struct etop_laws *laws)
{
	return etop_min(etop_times(laws->typical.value, laws->usual_scale),
			ETOP_MAX_WEIGHT);
}

static void set_typical(struct study *study, s64 power)
{
	struct etop_estimate *typical = &study->laws->typical;

	power = etop_clamp(power, MIN_TYPICAL, ETOP_MAX_WEIGHT);
	etop_revise(&study->model->filter,
		    &study->model->regressors[ETOP_TERM_TYPICAL],
		    power - typical->value);
	typical->value = power;
}

/*
 * Until changes have shown the typical weight, being awake is taken for one more
 * task, and so is a floor that is not known.
 */
static void guess_typical(struct study *study, s64 energy, s64 span)
{
	const struct etop_split *split = study->split;
	const struct etop_floor *floor = &split->floors[study->class];
	struct etop_laws *laws = study->laws;
	s64 typical = laws->typical.value, time = 0;

	if (split->setup.learn)
		time = split->window.awake[1];
	if (floor->source == ETOP_FLOOR_ESTIMATED)
		time += span;
	else
		energy -= etop_energy(floor->power, span);
	time = etop_scale(time, laws->usual_scale) +
	       split->window.work[study->class];

	etop_follow(&typical, etop_power(energy, time), time,
		    laws->guessed_from);
	laws->guessed_from = etop_min(laws->guessed_from + time, USUAL_NS);
	set_typical(study, etop_max(typical, floor->power / 256));
}

/* Sets the scales that the estimates start from, in a window with runs. */
static etop_noinline void find_scales(struct study *study, s64 energy, s64 span)
{
	const struct etop_window *window = &study->split->window;
	struct etop_model *model = study->model;
	struct etop_laws *laws = study->laws;
	bool first = !model->awake_scale;
	unsigned int stage;

	etop_follow(&laws->usual_scale,
		    etop_ratio(window->work[study->class], window->time,
			       ETOP_MAX_SCALE),
		    window->time, laws->guessed_from);
	if (laws->typical.deviation + laws->common.deviation >
	    ETOP_STRANGER * 3 / 2)
		guess_typical(study, energy, span);

	/* Being awake has been measured at 0.5 to 1.2 floors, and 1.6 tasks or more. */
	model->awake_scale = etop_min(
		typical_power(laws) +
			study->split->floors[study->class].power / 2 + 1,
		ETOP_MAX_WEIGHT);
	for (stage = 0; first && stage < ETOP_AWAKE_STAGES; stage++)
		etop_blur(study->split->setup.silicon, &model->terms[stage],
			  etop_times(model->awake_scale,
				     model->terms[stage].deviation));
}

static etop_inline void add_scaled(struct etop_regressor *sum,
				   const struct etop_regressor *more, s64 ratio)
{
	sum->news += etop_scale(more->news, ratio);
	sum->level += etop_scale(more->level, ratio);
}

static void set_regressor(struct study *study, unsigned int term,
			  const struct etop_regressor *sum, s64 ratio)
{
	study->model->regressors[term] = (struct etop_regressor){
		.news = etop_limited(etop_scale(sum->news, ratio)),
		.level = etop_limited(etop_scale(sum->level, ratio)),
	};
}

/*
 * Adds the tasks to the equation, and returns the energy expected of them. Only a
 * task's coming and going is news of its own: a change of speed is everyone's. That
 * also tests a policy, by whether its verdicts tell one task from another.
 */
static s64 add_tasks(struct study *study)
{
	struct etop_regressor strangers = {}, all = {}, judged = {};
	s64 usual = study->laws->usual[ETOP_TRAIT_VERDICT];
	s64 typical = study->laws->typical.value, energy = 0;
	struct etop_share *share;

	for_each_share(share, &study->split->window) {
		const struct etop_estimate *weight =
			&share->payer->weights[study->class];
		struct etop_part *part = &share->parts[study->class];
		struct etop_regressor work = {}, power = {};

		if (!(share->time | part->time.news | part->time.level))
			continue;
		part->weight = etop_weight(weight, typical);
		energy += etop_energy(part->weight, part->work);
		etop_find_news(&study->lesson, &part->time, share->time);
		add_scaled(&work, &part->time, part->scale);
		if (etop_abs(part->time.news) > study->least_news)
			etop_add_term(&study->lesson, weight,
				      etop_weight_error(weight, part->weight,
							typical),
				      work.news);

		add_scaled(&strangers, &work, etop_strangeness(weight));
		add_scaled(&power, &work,
			   (s64)part->weight << ETOP_WATTS_TO_RATIO);
		add_scaled(&all, &power, ETOP_ONE);
		add_scaled(&judged, &power, part->verdict - usual);
	}
	set_regressor(study, ETOP_TERM_TYPICAL, &strangers, ETOP_ONE);
	set_regressor(study, ETOP_TERM_COMMON, &all, ETOP_LN_2);
	set_regressor(study, ETOP_TERM_EXPONENTS + ETOP_TRAIT_VERDICT, &judged,
		      ETOP_LN_2);
	return energy;
}

/* The mean of a trait in the open window, by the energy expected. */
static s64 mean_trait(const struct study *study, unsigned int trait)
{
	const struct etop_window *window = &study->split->window;

	return etop_ratio(window->traits[study->class][trait],
			  (window->energy[study->class] >> ETOP_TRAIT_SHIFT) +
				  1,
			  16 * ETOP_ONE);
}

/* Follows what is usual. Returns how the energy expected rises with an exponent. */
static s64 exponent_input(struct study *study, unsigned int trait)
{
	const struct etop_window *window = &study->split->window;
	s64 *usual = &study->laws->usual[trait], mean;

	if (!window->time || !(window->traits[study->class][trait] | *usual))
		return 0;
	mean = mean_trait(study, trait);
	etop_follow(usual, mean, window->time, *usual ? USUAL_NS : 0);

	/* Power that never changes is best explained by no law at all. */
	if (etop_split_is_capped(study->split))
		return 0;
	return etop_scale(etop_scale(window->energy[study->class], ETOP_LN_2),
			  mean - *usual);
}

static etop_inline struct etop_estimate *term_at(const struct study *study,
						 unsigned int term, s64 *error)
{
	struct etop_estimate *estimate;
	s64 scale = ETOP_WATT;

	if (term < ETOP_PACKAGE_TERMS) {
		estimate = &study->model->terms[term];
		if (term < ETOP_TERM_LAG)
			scale = study->model->awake_scale;
	} else if (term == ETOP_TERM_TYPICAL) {
		estimate = &study->laws->typical;
		scale = estimate->value;
	} else if (term == ETOP_TERM_COMMON) {
		estimate = &study->laws->common;
	} else {
		estimate = &study->laws->exponents[term - ETOP_TERM_EXPONENTS];
	}
	*error = etop_times(scale, estimate->deviation);
	return estimate;
}

static etop_inline void add_other(struct study *study, unsigned int term)
{
	s64 news = study->model->regressors[term].news, error;
	const struct etop_estimate *estimate;

	if (etop_abs(news) <= LEAST_NEWS)
		return;
	estimate = term_at(study, term, &error);
	etop_add_term(&study->lesson, estimate, error, news);
	study->terms |= 1U << term;
}

static etop_inline void add_input(struct study *study, unsigned int term,
				  s64 input)
{
	struct etop_regressor *regressor = &study->model->regressors[term];

	if (!(input | regressor->news | regressor->level))
		return;
	etop_find_news(&study->lesson, regressor, input);
	add_other(study, term);
	/* Rounding would keep it from ever reaching 0. */
	if (!input && etop_abs(regressor->news) + etop_abs(regressor->level) <=
			      LEAST_NEWS)
		*regressor = (struct etop_regressor){};
}

/* Adds the other terms, and returns the energy expected of them. */
static s64 add_others(struct study *study)
{
	const struct etop_split *split = study->split;
	const struct etop_window *window = &split->window;
	s64 energy = 0;
	unsigned int i;

	for_each_stage(i) {
		add_input(study, ETOP_TERM_AWAKE + i, window->awake[i]);
		energy += etop_energy(study->model->terms[i].value,
				      window->awake[i]);
	}
	add_other(study, ETOP_TERM_TYPICAL);
	add_other(study, ETOP_TERM_COMMON);
	add_other(study, ETOP_TERM_EXPONENTS + ETOP_TRAIT_VERDICT);
	exponent_input(study, ETOP_TRAIT_VERDICT);
	if (study->class != ETOP_CLASS_CPU)
		return energy;
	for (i = ETOP_TRAIT_SPEED; i < ETOP_TRAITS; i++)
		add_input(study, ETOP_TERM_EXPONENTS + i,
			  exponent_input(study, i));
	if (split->setup.exact)
		return energy;

	/* These are made up for by moving the ends of the windows. */
	add_input(study, ETOP_TERM_LAG,
		  etop_energy(window->first_power - window->last_power,
			      ETOP_MS));
	add_input(study, ETOP_TERM_DOZE,
		  etop_energy(split->floors[ETOP_CLASS_CPU].power, ETOP_MS) *
			  (window->began_idle - etop_window_ends_idle(window)));
	return energy;
}

/* At the power cap the total stays as it is, and the clock shows the changes. */
static s64 to_usual_speed(const struct study *study)
{
	const struct etop_laws *laws = study->laws;
	s64 log;

	if (study->class != ETOP_CLASS_CPU || !study->split->throttled ||
	    !study->split->window.time)
		return ETOP_ONE;
	log = etop_energy(laws->exponents[ETOP_TRAIT_SPEED].value,
			  laws->usual[ETOP_TRAIT_SPEED] -
				  mean_trait(study, ETOP_TRAIT_SPEED));
	return etop_exp2(etop_clamp(log, -ETOP_ONE, ETOP_ONE));
}

/* Of the window's @energy, the model expects so much for @tasks and being @awake. */
static void weigh(struct study *study, s64 energy, s64 tasks, s64 awake)
{
	const struct etop_split *split = study->split;
	const struct etop_window *window = &split->window;
	struct etop_filter *filter = &study->model->filter;
	struct etop_lesson *lesson = &study->lesson;
	s64 floor = split->floors[study->class].power;
	s64 idle = etop_energy(floor, lesson->span);
	s64 busy = etop_limited(etop_mul(tasks + awake, lesson->per_ns, 32));
	struct etop_setting setting = {
		.power = (etop_max(filter->residual.level,
				   floor << ETOP_WATTS_TO_RATIO) +
			  busy) >>
			 ETOP_WATTS_TO_RATIO,
		.edge_doubt = split->edge.doubt,
		.tasks = etop_energy(
			typical_power(study->laws),
			etop_limited(etop_mul(tasks, lesson->per_ns, 32))),
		.began_idle = window->began_idle,
		.ends_idle = etop_window_ends_idle(window),
	};

	if (!split->setup.exact)
		setting.edge_power =
			window->end > window->ran_until + ETOP_TAIL_NS ?
				floor :
				setting.power;
	etop_find_news(lesson, &filter->residual,
		       idle + etop_scale(energy - idle - tasks - awake,
					 to_usual_speed(study)));
	etop_lesson_weigh(lesson, filter, &setting,
			  &split->setup.silicon->random);
}

static void teach_tasks(struct study *study)
{
	const struct etop_lesson *lesson = &study->lesson;
	s64 typical = study->laws->typical.value;
	struct etop_share *share;

	for_each_share(share, &study->split->window) {
		struct etop_estimate *weight =
			&share->payer->weights[study->class];
		struct etop_part *part = &share->parts[study->class];
		s64 before = part->weight, step;

		etop_absorb_news(lesson, &part->time);
		if (etop_abs(part->time.news) <= study->least_news)
			continue;
		if (weight->deviation > SETTLED &&
		    etop_abs(part->time.news) > SETTLED)
			study->model->settled = 0;
		step = etop_teach_term(
			lesson, weight,
			etop_weight_error(weight, before, typical),
			etop_scale(part->time.news, part->scale), DRIFT);
		part->weight = etop_set_weight(weight, before + step, typical);
		etop_revise(&study->model->filter, &part->time,
			    etop_times(part->weight - before, part->scale));
	}
}

static void change_term(struct study *study, unsigned int term,
			struct etop_estimate *estimate, s64 step)
{
	s64 before = estimate->value, low = 0, high = ETOP_MAX_WEIGHT;

	if (term >= ETOP_TERM_EXPONENTS) {
		etop_laws_change(study->laws, term - ETOP_TERM_EXPONENTS, step);
		return;
	}
	if (term == ETOP_TERM_TYPICAL) {
		low = before / 2 + 1;
	} else if (term >= ETOP_TERM_LAG) {
		high = term == ETOP_TERM_COMMON ? 2 * ETOP_WATT : ETOP_WATT;
		low = term == ETOP_TERM_COMMON ? -high : -high / 4;
	}
	estimate->value = etop_clamp(before + step, low, high);
	if (term == ETOP_TERM_COMMON)
		study->laws->offset +=
			(estimate->value - before) * (ETOP_ONE / ETOP_WATT);
}

static void teach_others(struct study *study)
{
	struct etop_model *model = study->model;
	s64 error, before;

	for (; study->terms; study->terms &= study->terms - 1) {
		unsigned int term = __builtin_ctz(study->terms);
		struct etop_regressor *regressor = &model->regressors[term];
		struct etop_estimate *estimate = term_at(study, term, &error);

		/* Were it to drift, all weights could trade their scale with it. */
		s64 drift = term == ETOP_TERM_COMMON ? 0 : DRIFT;

		before = estimate->value;
		etop_absorb_news(&study->lesson, regressor);
		change_term(study, term, estimate,
			    etop_teach_term(&study->lesson, estimate, error,
					    regressor->news, drift));
		etop_revise(&model->filter, regressor,
			    estimate->value - before);
	}
}

/* The tasks that are known show what is typical, and the best known how they spread. */
static void take_census(struct study *study)
{
	const struct etop_window *window = &study->split->window;
	struct etop_laws *laws = study->laws;
	s64 typical = laws->typical.value, energy = 0, time = 0, spread = 0,
	    sure = 0;
	s64 per_typical = etop_div(ETOP_ONE, typical, ETOP_RATIO_SHIFT);
	unsigned int i;

	for (i = ETOP_FIRST_SHARE; i < window->nr_shares; i++) {
		const struct etop_share *share = &window->shares[i];
		const struct etop_estimate *weight =
			&share->payer->weights[study->class];
		s64 power = share->parts[study->class].weight;
		s64 known = ETOP_ONE - etop_strangeness(weight), part, apart;

		part = etop_scale(share->time, etop_times(known, known));
		energy += etop_energy(power, part);
		time += part;

		part = etop_scale(share->time, 3 * known - 2 * ETOP_ONE);
		if (part <= 0)
			continue;
		apart = etop_min(etop_scale(power - typical, per_typical),
				 ETOP_ONE);
		spread +=
			etop_scale(part, etop_times(apart, apart) -
						 etop_times(weight->deviation,
							    weight->deviation) /
							 2);
		sure += part;
	}
	etop_follow(&typical, etop_power(energy, time), time, USUAL_NS);
	set_typical(study, typical);
	etop_follow(&laws->spread, etop_ratio(spread, sure + 1, ETOP_ONE), sure,
		    USUAL_NS / CENSUS_WINDOWS);
}

/* The open window drew @energy in @span. Leaves its shares with their new weights. */
void etop_model_learn(struct etop_split *split, unsigned int class, s64 energy,
		      s64 span)
{
	const struct etop_window *window = &split->window;
	struct etop_model *model = &split->models[class];
	struct study study = {
		.split = split,
		.model = model,
		.laws = &split->setup.silicon->laws[class],
		.class = class,
		.least_news = etop_min(window->nr_shares, CROWD) * LEAST_NEWS,
	};
	bool census = !(model->lessons++ % CENSUS_WINDOWS);
	s64 tasks;

	if (window->time && (census || study.laws->guessed_from < USUAL_NS ||
			     !model->awake_scale))
		find_scales(&study, energy, span);
	etop_lesson_begin(&study.lesson, &model->filter, span);
	tasks = add_tasks(&study);
	weigh(&study, energy, tasks, add_others(&study));
	if (!split->setup.learn)
		return;

	model->settled++;
	teach_tasks(&study);
	teach_others(&study);
	if (census)
		take_census(&study);
}
