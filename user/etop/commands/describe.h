/* SPDX-License-Identifier: GPL-2.0-only */
/* Words and JSON that several commands share. */
#ifndef ETOP_DESCRIBE_H
#define ETOP_DESCRIBE_H

#include "base/jsonl.h"
#include "base/text.h"

struct device_tree;

/* What every output says while etop_info's floor_estimated is set. */
#define IDLE_ESTIMATE_NOTE \
	"Idle power is an estimate that errs high, so processes' joules err low."

/* NULL for a state that is absent or unknown. */
const char *state_name(int32_t state);

/* Such as "derived,modelled", or "-". */
struct text origin_text(int32_t origin);

json_object *tree_devices_json(const struct device_tree *tree);
json_object *tree_probes_json(const struct device_tree *tree);

#endif
