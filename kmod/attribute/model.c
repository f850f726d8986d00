// SPDX-License-Identifier: GPL-2.0-only
/*
 * Learning who draws what, from how power changes as tasks come and go. Each window
 * is one equation, with a term for each task and a few for the package.
 * docs/learning.md writes it out.
 */
#include "fit.h"

/* How much less sure an estimate gets for each unit of news. */
#define DRIFT (ETOP_ONE / 8192)

/* A weight that is known this well can do with longer windows. */
#define SETTLED (ETOP_ONE / 20)

/* Less news is not worth its cost. In a crowd, it takes this for each task. */
#define LEAST_NEWS (ETOP_ONE / 8192)
#define CROWD 256

/* The jitter of a brief sleep's ends says nothing of the power of being awake. */
#define LEAST_AWAKE_NEWS (ETOP_ONE / 20)

/* Interrupts are logged in bulk, so a small change in them may not be real. */
#define LEAST_INTERRUPT_NEWS (ETOP_ONE / 8)

/* A task has changed if its news, over so many windows, is this many variances off. */
#define CHANGE_WINDOWS 32
#define CHANGE_VARIANCES 10

/* At the cap a weight is not tested, so each second makes it this much less sure. */
#define AGEING ETOP_PERCENT(3)
#define AGED ETOP_PERCENT(20)

#define ANCHOR_TERMS ((2U << ETOP_TERM_TYPICAL) - 1)

static s64 awake_energy(const struct etop_laws *laws,
			const struct etop_window *window)
{
	unsigned int stage;
	s64 energy = 0;

	for_each_stage(stage)
		energy += etop_energy(laws->terms[stage].value,
				      window->awake[stage]);
	return energy;
}

/* What the CPU should have drawn in the open window, of @span. */
s64 etop_model_expects(const struct etop_split *split, s64 span)
{
	return split->window.energy[ETOP_CLASS_CPU] +
	       awake_energy(etop_laws_of(split, ETOP_CLASS_CPU),
			    &split->window) +
	       etop_energy(etop_model_level(&split->models[ETOP_CLASS_CPU]),
			   span);
}

/* What is drawn at the ends of the open window, on average. */
s64 etop_model_edge_power(const struct etop_split *split, unsigned int class)
{
	const struct etop_window *window = &split->window;
	s64 busy = !etop_window_began_idle(window) +
		   !etop_window_ends_idle(window);
	s64 tasks = window->first_power + window->last_power;

	if (class != ETOP_CLASS_CPU)
		tasks = etop_scale(
			tasks, etop_ratio(window->energy[class],
					  window->energy[ETOP_CLASS_CPU] + 1,
					  ETOP_MAX_SCALE));
	return etop_max(
		etop_model_level(&split->models[class]) +
			(tasks + busy * etop_laws_of(split, class)
						 ->anchors[ETOP_ANCHOR_AWAKE]) /
				2,
		0);
}

static etop_inline bool has_news(const struct etop_study *study,
				 const struct etop_share *share)
{
	s64 news = etop_abs(share->parts[study->class].time.news);

	return news > study->least_news &&
	       (news > LEAST_INTERRUPT_NEWS ||
		share != &study->split->window.shares[ETOP_SHARE_INTERRUPTS]);
}

static struct etop_regressor scaled(const struct etop_regressor *sum, s64 ratio)
{
	return (struct etop_regressor){
		.news = etop_limited(etop_scale(sum->news, ratio)),
		.level = etop_limited(etop_scale(sum->level, ratio)),
	};
}

/*
 * Adds the tasks to the equation, and returns the energy expected of them. Only a
 * task's coming and going is news of its own: a change of speed is everyone's. That
 * also tests a policy, by whether its verdicts tell one task from another.
 */
static s64 add_tasks(struct etop_study *study)
{
	struct etop_regressor tied[ETOP_ANCHORS] = {}, judged = {};
	struct etop_regressor *regressors = study->model->regressors;
	const struct etop_laws *laws = study->laws;
	struct etop_share *share;
	unsigned int anchor;
	s64 energy = 0;

	for_each_share(share, &study->split->window) {
		const struct etop_weight *weight =
			&share->payer->weights[study->class];
		struct etop_part *part = &share->parts[study->class];
		struct etop_regressor work = {};

		if (!(share->time | part->time.news | part->time.level))
			continue;
		part->weight = etop_weight(laws, weight);
		energy += etop_energy(part->weight, part->work);
		etop_find_news(&study->lesson, &part->time, share->time);
		add_scaled(&work, &part->time, part->scale);
		if (has_news(study, share))
			etop_add_term(&study->lesson.others, &weight->own,
				      etop_weight_error(laws, weight,
							part->weight),
				      work.news);

		for_each_anchor(anchor)
			add_scaled(&tied[anchor], &work, weight->ties[anchor]);
		add_scaled(
			&judged, &work,
			etop_energy(part->weight,
				    part->verdict -
					    laws->usual[ETOP_TRAIT_VERDICT]));
	}
	study->tied = scaled(&tied[ETOP_ANCHOR_AWAKE], ETOP_ONE);
	regressors[ETOP_TERM_TYPICAL] =
		scaled(&tied[ETOP_ANCHOR_TYPICAL], ETOP_ONE);

	regressors[ETOP_TERM_EXPONENTS + ETOP_TRAIT_VERDICT] =
		scaled(&judged, ETOP_LN_2);
	return energy;
}

/* The mean of a trait in the open window, by the energy expected. */
static s64 mean_trait(const struct etop_study *study, unsigned int trait)
{
	const struct etop_window *window = &study->split->window;

	return etop_ratio(window->traits[study->class][trait],
			  (window->energy[study->class] >> ETOP_TRAIT_SHIFT) +
				  1,
			  16 * ETOP_ONE);
}

/* Follows what is usual. Returns how the energy expected rises with an exponent. */
static s64 exponent_input(struct etop_study *study, unsigned int trait)
{
	const struct etop_window *window = &study->split->window;
	s64 *usual = &study->laws->usual[trait], mean;

	if (!window->time || !(window->traits[study->class][trait] | *usual))
		return 0;
	mean = mean_trait(study, trait);
	etop_follow(usual, mean, window->time, *usual ? USUAL_NS : 0);

	return etop_scale(etop_scale(window->energy[study->class], ETOP_LN_2),
			  mean - *usual);
}

static etop_inline void add_term(struct etop_study *study, unsigned int term)
{
	s64 news = study->model->regressors[term].news;

	if (etop_abs(news) <=
	    (term < ETOP_AWAKE_STAGES ? LEAST_AWAKE_NEWS : LEAST_NEWS))
		return;
	if (term < ETOP_AWAKE_STAGES)
		news += study->tied.news;
	/* At the cap, the speed follows the load and so shows no law. */
	if (term > ETOP_TERM_EXPONENTS &&
	    study->split->capped > ETOP_PERCENT(75))
		return;
	etop_add_term(ANCHOR_TERMS & 1U << term ? &study->lesson.anchors :
						  &study->lesson.others,
		      &study->laws->terms[term],
		      etop_term_error(study->laws, term), news);
	study->terms |= 1U << term;
}

static etop_inline void add_input(struct etop_study *study, unsigned int term,
				  s64 input)
{
	struct etop_regressor *regressor = &study->model->regressors[term];

	if (input ||
	    etop_abs(regressor->news) + etop_abs(regressor->level) > LEAST_NEWS)
		etop_find_news(&study->lesson, regressor, input);
	else
		*regressor = (struct etop_regressor){};
	add_term(study, term);
}

static void add_terms(struct etop_study *study)
{
	const struct etop_split *split = study->split;
	const struct etop_window *window = &split->window;
	const struct etop_regressor *awake =
		&study->model->regressors[ETOP_TERM_AWAKE];
	unsigned int i;

	for_each_stage(i)
		add_input(study, ETOP_TERM_AWAKE + i, window->awake[i]);
	/* Only what all stages have in common goes with their sum. */
	study->exposures[ETOP_ANCHOR_AWAKE] =
		etop_clamp(awake[ETOP_AWAKE_STAGES - 1].news,
			   etop_min(awake->news, 0), etop_max(awake->news, 0)) +
		study->tied.news;
	add_term(study, ETOP_TERM_TYPICAL);
	study->exposures[ETOP_ANCHOR_TYPICAL] =
		study->model->regressors[ETOP_TERM_TYPICAL].news;
	add_term(study, ETOP_TERM_EXPONENTS + ETOP_TRAIT_VERDICT);
	exponent_input(study, ETOP_TRAIT_VERDICT);
	if (study->class != ETOP_CLASS_CPU || split->setup.exact)
		return;

	for (i = ETOP_TRAIT_SPEED; i < ETOP_TRAITS; i++)
		add_input(study, ETOP_TERM_EXPONENTS + i,
			  exponent_input(study, i));

	/* These move the ends of windows, by less than a slow counter shows. */
	if (etop_cadence_is_slow(&split->cadence))
		return;
	add_input(study, ETOP_TERM_LAG,
		  etop_energy(window->first_power - window->last_power,
			      ETOP_MS));
	add_input(study, ETOP_TERM_DOZE,
		  etop_energy(split->floors[ETOP_CLASS_CPU].power, ETOP_MS) *
			  (etop_window_began_idle(window) -
			   etop_window_ends_idle(window)));
}

/* At the power cap the total stays as it is, and the clock shows the changes. */
static s64 to_usual_speed(const struct etop_study *study)
{
	const struct etop_laws *laws = study->laws;
	s64 log;

	if (study->class != ETOP_CLASS_CPU || !study->split->throttled ||
	    !study->split->window.time)
		return ETOP_ONE;
	log = etop_energy(
		laws->terms[ETOP_TERM_EXPONENTS + ETOP_TRAIT_SPEED].value,
		laws->usual[ETOP_TRAIT_SPEED] -
			mean_trait(study, ETOP_TRAIT_SPEED));
	return etop_exp2(etop_clamp(log, -ETOP_ONE, ETOP_ONE));
}

/* Of the window's @energy, the model expects so much for @tasks and being @awake. */
static void weigh(struct etop_study *study, s64 energy, s64 tasks, s64 awake)
{
	const struct etop_split *split = study->split;
	const struct etop_window *window = &split->window;
	struct etop_filter *filter = &study->model->filter;
	struct etop_lesson *lesson = &study->lesson;
	s64 floor = split->floors[study->class].power;
	s64 idle = etop_energy(floor, lesson->span);
	s64 busy = etop_clamp(etop_mul(tasks + awake, lesson->per_ns, 32), 0,
			      ETOP_MAX_NEWS);
	struct etop_setting setting = {
		.power = (etop_max(filter->residual.level,
				   floor << ETOP_WATTS_TO_RATIO) +
			  busy) >>
			 ETOP_WATTS_TO_RATIO,
		.edge_doubt = split->edge.doubt,
		.tasks = etop_energy(
			typical_power(study->laws),
			etop_limited(etop_mul(tasks, lesson->per_ns, 32))),
		.began_idle = etop_window_began_idle(window),
		.ends_idle = etop_window_ends_idle(window),
	};

	/* The tasks and being awake, for as long as the window may be out of place. */
	if (setting.began_idle != setting.ends_idle)
		setting.misplaced =
			etop_scale(etop_energy(typical_power(study->laws),
					       2 * split->edge.blur),
				   ETOP_ONE + etop_ratio(window->time,
							 window->awake[0] + 1,
							 256 * ETOP_ONE));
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

/* Teaches those of the mask of @terms, which are part of @group. */
static void teach_terms(struct etop_study *study,
			const struct etop_terms *group, u32 terms)
{
	for (; terms; terms &= terms - 1) {
		unsigned int term = __builtin_ctz(terms);
		struct etop_regressor regressor =
			term < ETOP_AWAKE_STAGES ?
				stage_regressor(study, term) :
				study->model->regressors[term];
		s64 step;

		step = etop_teach_term(group, &study->laws->terms[term],
				       etop_term_error(study->laws, term),
				       regressor.news, DRIFT);
		change(study, term, &regressor, etop_times(step, group->score));
	}
}

/* A task may change what it does. The news then keeps siding with its own. */
static etop_inline void watch_for_change(const struct etop_terms *terms,
					 struct etop_part *part,
					 struct etop_estimate *weight,
					 s64 reach)
{
	s64 tell = etop_clamp(etop_score(terms, reach), -64 * ETOP_ONE,
			      64 * ETOP_ONE);

	part->hint +=
		etop_times(tell, terms->score) - part->hint / CHANGE_WINDOWS;
	part->evidence +=
		etop_times(tell, tell) - part->evidence / CHANGE_WINDOWS;
	if (etop_scale(part->hint, part->hint) <=
	    part->evidence * CHANGE_VARIANCES)
		return;
	weight->deviation =
		etop_max(weight->deviation,
			 etop_ratio(etop_abs(part->hint), part->evidence + 1,
				    ETOP_STRANGER));
	part->hint = 0;
}

static void teach_tasks(struct etop_study *study)
{
	const struct etop_terms *others = &study->lesson.others;
	const struct etop_laws *laws = study->laws;
	struct etop_model *model = study->model;
	s64 exposures[ETOP_ANCHORS];
	struct etop_share *share;
	unsigned int i;

	for_each_anchor(i)
		exposures[i] = etop_times(
			etop_score(others, study->exposures[i]), others->taken);

	for_each_share(share, &study->split->window) {
		struct etop_weight *weight =
			&share->payer->weights[study->class];
		struct etop_part *part = &share->parts[study->class];
		s64 before = etop_weight(laws, weight), step,
		    tie = weight->ties[ETOP_ANCHOR_TYPICAL];

		part->weight = before;
		etop_absorb_news(&study->lesson, &part->time);
		if (etop_split_is_capped(study->split) &&
		    weight->own.deviation < AGED)
			weight->own.deviation +=
				etop_mul(share->time, AGEING, 30);
		if (!has_news(study, share))
			continue;
		if (weight->own.deviation > SETTLED &&
		    etop_abs(part->time.news) > SETTLED)
			model->settled = 0;
		watch_for_change(
			others, part, &weight->own,
			etop_energy((before + etop_typical(laws)) / 2,
				    etop_scale(part->time.news, part->scale)));
		step = etop_teach_term(others, &weight->own,
				       etop_weight_error(laws, weight, before),
				       etop_scale(part->time.news, part->scale),
				       DRIFT);

		/* Had an anchor been higher, so much less would have been left to it. */
		for_each_anchor(i)
			weight->ties[i] = etop_clamp(
				weight->ties[i] -
					etop_energy(step, exposures[i]),
				-ETOP_ONE,
				i == ETOP_ANCHOR_TYPICAL ? ETOP_ONE : 0);
		etop_reweigh(study->split, study->class, share,
			     before + etop_times(step, others->score));
		add_scaled(&model->regressors[ETOP_TERM_TYPICAL], &part->time,
			   etop_times(weight->ties[ETOP_ANCHOR_TYPICAL] - tie,
				      part->scale));
	}
}

static void teach(struct etop_study *study)
{
	struct etop_lesson *lesson = &study->lesson;
	unsigned int term;

	for (term = 0; term < ETOP_TERMS; term++)
		if (study->model->regressors[term].news)
			etop_absorb_news(lesson,
					 &study->model->regressors[term]);
	etop_absorb_news(lesson, &study->tied);

	teach_terms(study, &lesson->anchors, study->terms & ANCHOR_TERMS);
	etop_lesson_go_on(lesson, &study->model->filter);
	teach_tasks(study);
	teach_terms(study, &lesson->others, study->terms & ~ANCHOR_TERMS);
}

/* The open window drew @energy in @span. Leaves its shares with their new weights. */
void etop_model_learn(struct etop_split *split, unsigned int class, s64 energy,
		      s64 span)
{
	const struct etop_window *window = &split->window;
	struct etop_model *model = &split->models[class];
	struct etop_study study = {
		.split = split,
		.model = model,
		.laws = etop_laws_of(split, class),
		.class = class,
		.least_news = etop_min(window->nr_shares, CROWD) * LEAST_NEWS,
	};
	bool census = !(model->lessons++ % CENSUS_WINDOWS) ||
		      span > 2 * CENSUS_WINDOWS * ETOP_WINDOW_NS;
	s64 tasks;

	if (window->time && (census || study.laws->guessed_from < USUAL_NS))
		etop_find_scales(&study, energy, span);
	etop_lesson_begin(&study.lesson, &model->filter, span);
	tasks = add_tasks(&study);
	add_terms(&study);
	weigh(&study, energy, tasks, awake_energy(study.laws, window));
	if (!split->setup.learn)
		return;

	model->settled++;
	teach(&study);
	etop_weigh_interrupts(&study);
	if (census)
		etop_take_census(&study);
}
