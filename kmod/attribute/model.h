/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_MODEL_H
#define _ETOP_MODEL_H

#include "filter.h"
#include "silicon.h"

/* How one class of one package is being followed. */
struct etop_model {
	struct etop_filter filter;
	struct etop_regressor regressors[ETOP_TERMS];
	u32 observations;
	u32 settled; /* those since a little-known task last gave an innovation */
};

/* The power that no term explains: idle power, and any error that is steady. */
static inline s64 etop_model_level(const struct etop_model *model)
{
	return model->filter.residual.level >> ETOP_WATTS_TO_RATIO;
}

struct etop_attribution;

s64 etop_model_expects(const struct etop_attribution *attrib, s64 span);
s64 etop_model_edge_power(const struct etop_attribution *attrib,
			  unsigned int class);
void etop_model_learn(struct etop_attribution *attrib, unsigned int class,
		      s64 energy, s64 span);

#endif /* _ETOP_MODEL_H */
