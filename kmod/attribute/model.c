// SPDX-License-Identifier: GPL-2.0-only
/*
 * Learning who draws what, from how power changes as tasks come and go. Each interval
 * is one equation, with a term for each task and a few for the package.
 * docs/accounting.md writes it out.
 */
#include "fit.h"

/* How much less sure an estimate gets for each unit of innovation. */
#define DRIFT (ETOP_ONE / 8192)

/* A weight that is known this well can do with longer intervals. */
#define SETTLED (ETOP_ONE / 20)

/* A smaller innovation is not worth its cost. In a crowd, it takes this for each task. */
#define LEAST_INNOVATION (ETOP_ONE / 8192)
#define CROWD 256

/* The jitter of a brief sleep's ends says nothing of base active power. */
#define LEAST_ACTIVE_INNOVATION (ETOP_ONE / 20)

/* Interrupts are logged in bulk, so a small change in them may not be real. */
#define LEAST_INTERRUPT_INNOVATION (ETOP_ONE / 8)

/*
 * A task has changed if its innovation, over so many intervals, is this many
 * variances off.
 */
#define CHANGE_INTERVALS 32
#define CHANGE_VARIANCES 10

/* At the cap a weight is not tested, so each second makes it this much less sure. */
#define AGEING ETOP_PERCENT(3)
#define AGED ETOP_PERCENT(20)

#define ANCHOR_TERMS ((2U << ETOP_TERM_TYPICAL) - 1)

static s64 active_energy(const struct etop_laws *laws,
			 const struct etop_interval *interval)
{
	unsigned int stage;
	s64 energy = 0;

	for_each_stage(stage)
		energy += etop_energy(laws->terms[stage].value,
				      interval->active[stage]);
	return energy;
}

/* What the CPU should have drawn in the open interval, of @span. */
s64 etop_model_expects(const struct etop_attribution *attrib, s64 span)
{
	return attrib->interval.energy[ETOP_CLASS_CPU] +
	       active_energy(etop_laws_of(attrib, ETOP_CLASS_CPU),
			     &attrib->interval) +
	       etop_energy(etop_model_level(&attrib->models[ETOP_CLASS_CPU]),
			   span);
}

/* What is drawn at the ends of the open interval, on average. */
s64 etop_model_edge_power(const struct etop_attribution *attrib,
			  unsigned int class)
{
	const struct etop_interval *interval = &attrib->interval;
	s64 busy = !etop_interval_began_idle(interval) +
		   !etop_interval_ends_idle(interval);
	s64 tasks = interval->first_power + interval->last_power;

	if (class != ETOP_CLASS_CPU)
		tasks = etop_scale(
			tasks, etop_ratio(interval->energy[class],
					  interval->energy[ETOP_CLASS_CPU] + 1,
					  ETOP_MAX_SCALE));
	return etop_max(
		etop_model_level(&attrib->models[class]) +
			(tasks +
			 busy * etop_laws_of(attrib, class)
					 ->anchors[ETOP_ANCHOR_ACTIVE]) /
				2,
		0);
}

static etop_inline bool has_innovation(const struct etop_fit *fit,
				       const struct etop_share *share)
{
	s64 innovation = etop_abs(share->parts[fit->class].time.innovation);

	return innovation > fit->least_innovation &&
	       (innovation > LEAST_INTERRUPT_INNOVATION ||
		share != &fit->attrib->interval.shares[ETOP_SHARE_INTERRUPTS]);
}

static struct etop_regressor scaled(const struct etop_regressor *sum, s64 ratio)
{
	return (struct etop_regressor){
		.innovation = etop_limited(etop_scale(sum->innovation, ratio)),
		.level = etop_limited(etop_scale(sum->level, ratio)),
	};
}

/*
 * Adds the tasks to the equation, and returns the energy expected of them. Only a
 * task's coming and going is an innovation of its own: a change of speed is
 * everyone's. That also tests a policy, by whether its scale factors tell one task
 * from another.
 */
static s64 add_tasks(struct etop_fit *fit)
{
	struct etop_regressor tied[ETOP_ANCHORS] = {}, judged = {};
	struct etop_regressor *regressors = fit->model->regressors;
	const struct etop_laws *laws = fit->laws;
	struct etop_share *share;
	unsigned int anchor;
	s64 energy = 0;

	for_each_share(share, &fit->attrib->interval) {
		const struct etop_weight *weight =
			&share->payer->weights[fit->class];
		struct etop_part *part = &share->parts[fit->class];
		struct etop_regressor work = {};

		if (!(share->time | part->time.innovation | part->time.level))
			continue;
		part->weight = etop_weight(laws, weight);
		energy += etop_energy(part->weight, part->work);
		etop_find_innovation(&fit->obs, &part->time, share->time);
		add_scaled(&work, &part->time, part->scale);
		if (has_innovation(fit, share))
			etop_add_term(&fit->obs.others, &weight->own,
				      etop_weight_error(laws, weight,
							part->weight),
				      work.innovation);

		for_each_anchor(anchor)
			add_scaled(&tied[anchor], &work, weight->ties[anchor]);
		add_scaled(&judged, &work,
			   etop_energy(part->weight,
				       part->factor -
					       laws->usual[ETOP_TRAIT_FACTOR]));
	}
	fit->tied = scaled(&tied[ETOP_ANCHOR_ACTIVE], ETOP_ONE);
	regressors[ETOP_TERM_TYPICAL] =
		scaled(&tied[ETOP_ANCHOR_TYPICAL], ETOP_ONE);

	regressors[ETOP_TERM_EXPONENTS + ETOP_TRAIT_FACTOR] =
		scaled(&judged, ETOP_LN_2);
	return energy;
}

/* The mean of a trait in the open interval, by the energy expected. */
static s64 mean_trait(const struct etop_fit *fit, unsigned int trait)
{
	const struct etop_interval *interval = &fit->attrib->interval;

	return etop_ratio(interval->traits[fit->class][trait],
			  (interval->energy[fit->class] >> ETOP_TRAIT_SHIFT) +
				  1,
			  16 * ETOP_ONE);
}

/* Follows what is usual. Returns how the energy expected rises with an exponent. */
static s64 exponent_input(struct etop_fit *fit, unsigned int trait)
{
	const struct etop_interval *interval = &fit->attrib->interval;
	s64 *usual = &fit->laws->usual[trait], mean;

	if (!interval->time || !(interval->traits[fit->class][trait] | *usual))
		return 0;
	mean = mean_trait(fit, trait);
	etop_follow(usual, mean, interval->time, *usual ? USUAL_NS : 0);

	return etop_scale(etop_scale(interval->energy[fit->class], ETOP_LN_2),
			  mean - *usual);
}

static etop_inline void add_term(struct etop_fit *fit, unsigned int term)
{
	s64 innovation = fit->model->regressors[term].innovation;

	if (etop_abs(innovation) <= (term < ETOP_ACTIVE_STAGES ?
					     LEAST_ACTIVE_INNOVATION :
					     LEAST_INNOVATION))
		return;
	if (term < ETOP_ACTIVE_STAGES)
		innovation += fit->tied.innovation;
	/* At the cap, the speed follows the load and so shows no law. */
	if (term > ETOP_TERM_EXPONENTS &&
	    fit->attrib->capped > ETOP_PERCENT(75))
		return;
	etop_add_term(ANCHOR_TERMS & 1U << term ? &fit->obs.anchors :
						  &fit->obs.others,
		      &fit->laws->terms[term], etop_term_error(fit->laws, term),
		      innovation);
	fit->terms |= 1U << term;
}

static etop_inline void add_input(struct etop_fit *fit, unsigned int term,
				  s64 input)
{
	struct etop_regressor *regressor = &fit->model->regressors[term];

	if (input ||
	    etop_abs(regressor->innovation) + etop_abs(regressor->level) >
		    LEAST_INNOVATION)
		etop_find_innovation(&fit->obs, regressor, input);
	else
		*regressor = (struct etop_regressor){};
	add_term(fit, term);
}

static void add_terms(struct etop_fit *fit)
{
	const struct etop_attribution *attrib = fit->attrib;
	const struct etop_interval *interval = &attrib->interval;
	const struct etop_regressor *active =
		&fit->model->regressors[ETOP_TERM_ACTIVE];
	unsigned int i;

	for_each_stage(i)
		add_input(fit, ETOP_TERM_ACTIVE + i, interval->active[i]);
	/* Only what all stages have in common goes with their sum. */
	fit->exposures[ETOP_ANCHOR_ACTIVE] =
		etop_clamp(active[ETOP_ACTIVE_STAGES - 1].innovation,
			   etop_min(active->innovation, 0),
			   etop_max(active->innovation, 0)) +
		fit->tied.innovation;
	add_term(fit, ETOP_TERM_TYPICAL);
	fit->exposures[ETOP_ANCHOR_TYPICAL] =
		fit->model->regressors[ETOP_TERM_TYPICAL].innovation;
	add_term(fit, ETOP_TERM_EXPONENTS + ETOP_TRAIT_FACTOR);
	exponent_input(fit, ETOP_TRAIT_FACTOR);
	if (fit->class != ETOP_CLASS_CPU)
		return;

	for (i = ETOP_TRAIT_SPEED; i < ETOP_TRAITS; i++)
		add_input(fit, ETOP_TERM_EXPONENTS + i, exponent_input(fit, i));

	/* These move the ends of intervals, by less than a slow counter shows. */
	if (attrib->setup.exact || etop_updates_is_slow(&attrib->updates))
		return;
	add_input(fit, ETOP_TERM_LAG,
		  etop_energy(interval->first_power - interval->last_power,
			      ETOP_MS));
	add_input(fit, ETOP_TERM_DOZE,
		  etop_energy(attrib->idle_power[ETOP_CLASS_CPU].power,
			      ETOP_MS) *
			  (etop_interval_began_idle(interval) -
			   etop_interval_ends_idle(interval)));
}

/* At the power cap the total stays as it is, and the clock shows the changes. */
static s64 to_usual_speed(const struct etop_fit *fit)
{
	const struct etop_laws *laws = fit->laws;
	s64 log;

	if (fit->class != ETOP_CLASS_CPU || !fit->attrib->throttled ||
	    !fit->attrib->interval.time)
		return ETOP_ONE;
	log = etop_energy(
		laws->terms[ETOP_TERM_EXPONENTS + ETOP_TRAIT_SPEED].value,
		laws->usual[ETOP_TRAIT_SPEED] -
			mean_trait(fit, ETOP_TRAIT_SPEED));
	return etop_exp2(etop_clamp(log, -ETOP_ONE, ETOP_ONE));
}

/*
 * Of the interval's @energy, the model expects so much for @tasks and for being
 * @active.
 */
static void weigh(struct etop_fit *fit, s64 energy, s64 tasks, s64 active)
{
	const struct etop_attribution *attrib = fit->attrib;
	const struct etop_interval *interval = &attrib->interval;
	struct etop_filter *filter = &fit->model->filter;
	struct etop_observation *obs = &fit->obs;
	s64 idle = attrib->idle_power[fit->class].power;
	s64 idle_nj = etop_energy(idle, obs->span);
	s64 busy = etop_clamp(etop_mul(tasks + active, obs->per_ns, 32), 0,
			      ETOP_MAX_INNOVATION);
	struct etop_setting setting = {
		.power = (etop_max(filter->residual.level,
				   idle << ETOP_WATTS_TO_RATIO) +
			  busy) >>
			 ETOP_WATTS_TO_RATIO,
		.edge_deviation = attrib->edge.deviation,
		.tasks = etop_energy(
			typical_power(fit->laws),
			etop_limited(etop_mul(tasks, obs->per_ns, 32))),
		.began_idle = etop_interval_began_idle(interval),
		.ends_idle = etop_interval_ends_idle(interval),
	};

	/*
	 * The tasks and base active power, for as long as the interval may be out of
	 * place.
	 */
	if (setting.began_idle != setting.ends_idle)
		setting.misplaced = etop_scale(
			etop_energy(typical_power(fit->laws),
				    2 * attrib->edge.blur),
			ETOP_ONE + etop_ratio(interval->time,
					      interval->active[0] + 1,
					      256 * ETOP_ONE));
	if (!attrib->setup.exact)
		setting.edge_power =
			interval->end > interval->ran_until + ETOP_TAIL_NS ?
				idle :
				setting.power;
	etop_find_innovation(
		obs, &filter->residual,
		idle_nj + etop_scale(energy - idle_nj - tasks - active,
				     to_usual_speed(fit)));
	etop_observation_weigh(obs, filter, &setting,
			       &attrib->setup.silicon->random);
}

/* Teaches those of the mask of @terms, which are part of @group. */
static void teach_terms(struct etop_fit *fit, const struct etop_terms *group,
			u32 terms)
{
	for (; terms; terms &= terms - 1) {
		unsigned int term = __builtin_ctz(terms);
		struct etop_regressor regressor =
			term < ETOP_ACTIVE_STAGES ?
				stage_regressor(fit, term) :
				fit->model->regressors[term];
		s64 step;

		step = etop_teach_term(group, &fit->laws->terms[term],
				       etop_term_error(fit->laws, term),
				       regressor.innovation, DRIFT);
		change(fit, term, &regressor, etop_times(step, group->score));
	}
}

/* A task may change what it does. The innovation then keeps siding with its own. */
static etop_inline void watch_for_change(const struct etop_terms *terms,
					 struct etop_part *part,
					 struct etop_estimate *weight,
					 s64 reach)
{
	s64 tell = etop_clamp(etop_score(terms, reach), -64 * ETOP_ONE,
			      64 * ETOP_ONE);

	part->hint +=
		etop_times(tell, terms->score) - part->hint / CHANGE_INTERVALS;
	part->evidence +=
		etop_times(tell, tell) - part->evidence / CHANGE_INTERVALS;
	if (etop_scale(part->hint, part->hint) <=
	    part->evidence * CHANGE_VARIANCES)
		return;
	weight->deviation =
		etop_max(weight->deviation,
			 etop_ratio(etop_abs(part->hint), part->evidence + 1,
				    ETOP_PRIOR_DEVIATION));
	part->hint = 0;
}

static void teach_tasks(struct etop_fit *fit)
{
	const struct etop_terms *others = &fit->obs.others;
	const struct etop_laws *laws = fit->laws;
	struct etop_model *model = fit->model;
	s64 prior = etop_prior_deviation(laws, fit->class);
	s64 exposures[ETOP_ANCHORS];
	struct etop_share *share;
	unsigned int i;

	for_each_anchor(i)
		exposures[i] = etop_times(etop_score(others, fit->exposures[i]),
					  others->taken);

	for_each_share(share, &fit->attrib->interval) {
		struct etop_weight *weight = &share->payer->weights[fit->class];
		struct etop_part *part = &share->parts[fit->class];
		s64 before = etop_weight(laws, weight), step,
		    tie = weight->ties[ETOP_ANCHOR_TYPICAL];

		part->weight = before;
		etop_absorb_innovation(&fit->obs, &part->time);
		if (etop_attrib_is_capped(fit->attrib) &&
		    weight->own.deviation < AGED)
			weight->own.deviation +=
				etop_mul(share->time, AGEING, 30);
		if (!has_innovation(fit, share))
			continue;
		if (weight->own.deviation > SETTLED &&
		    etop_abs(part->time.innovation) > SETTLED)
			model->settled = 0;
		watch_for_change(others, part, &weight->own,
				 etop_energy((before + etop_typical(laws)) / 2,
					     etop_scale(part->time.innovation,
							part->scale)));
		weight->own.deviation = etop_min(weight->own.deviation, prior);
		step = etop_teach_term(
			others, &weight->own,
			etop_weight_error(laws, weight, before),
			etop_scale(part->time.innovation, part->scale), DRIFT);

		/* Had an anchor been higher, so much less would have been left to it. */
		for_each_anchor(i)
			weight->ties[i] = etop_clamp(
				weight->ties[i] -
					etop_energy(step, exposures[i]),
				-ETOP_ONE,
				i == ETOP_ANCHOR_TYPICAL ? ETOP_ONE : 0);
		etop_reweigh(fit->attrib, fit->class, share,
			     before + etop_times(step, others->score));
		add_scaled(&model->regressors[ETOP_TERM_TYPICAL], &part->time,
			   etop_times(weight->ties[ETOP_ANCHOR_TYPICAL] - tie,
				      part->scale));
	}
}

static void teach(struct etop_fit *fit)
{
	struct etop_observation *obs = &fit->obs;
	unsigned int term;

	for (term = 0; term < ETOP_TERMS; term++)
		if (fit->model->regressors[term].innovation)
			etop_absorb_innovation(obs,
					       &fit->model->regressors[term]);
	etop_absorb_innovation(obs, &fit->tied);

	teach_terms(fit, &obs->anchors, fit->terms & ANCHOR_TERMS);
	etop_observation_go_on(obs, &fit->model->filter);
	teach_tasks(fit);
	teach_terms(fit, &obs->others, fit->terms & ~ANCHOR_TERMS);
}

/* The open interval drew @energy in @span. Leaves its shares with their new weights. */
void etop_model_learn(struct etop_attribution *attrib, unsigned int class,
		      s64 energy, s64 span)
{
	const struct etop_interval *interval = &attrib->interval;
	struct etop_model *model = &attrib->models[class];
	struct etop_fit fit = {
		.attrib = attrib,
		.model = model,
		.laws = etop_laws_of(attrib, class),
		.class = class,
		.least_innovation =
			etop_min(interval->nr_shares, CROWD) * LEAST_INNOVATION,
	};
	bool census = !(model->observations++ % CENSUS_INTERVALS) ||
		      span > 2 * CENSUS_INTERVALS * ETOP_INTERVAL_NS;
	s64 tasks;

	if (interval->time && (census || fit.laws->guessed_from < USUAL_NS))
		etop_find_scales(&fit, energy, span);
	etop_observation_begin(&fit.obs, &model->filter, span);
	tasks = add_tasks(&fit);
	add_terms(&fit);
	weigh(&fit, energy, tasks, active_energy(fit.laws, interval));
	if (!attrib->setup.learn)
		return;

	model->settled++;
	teach(&fit);
	etop_weigh_interrupts(&fit);
	if (census)
		etop_take_census(&fit);
}
