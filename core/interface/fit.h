/* The parameters that come from data: scales and calibrations.
 *
 * Such a parameter is open until it is given or fitted, and a spec is resolved when none is open. A
 * fit is a spec too, holding what the kernel's `fit` found. It is kept apart from the spec that it
 * resolves, so that one fit serves every value of the parameters that do not affect the features.
 */
#pragma once

#include "core/interface/graph_list.h"

bool spec_is_resolved(const kernel_spec *self);

/* Opens the parameters of one type, TYPE_SCALE or TYPE_CALIBRATION. False when memory runs out,
 * which only a spec with a base kernel can do. */
bool spec_reopen(kernel_spec *self, parameter_type type);

/* A spec has at most one calibration, which may be its base kernel's. These give NULL and 0 if it
 * holds none, and if it names none by its id. */
const calibration *spec_calibration(const kernel_spec *self);
uint64_t spec_wanted_id(const kernel_spec *self);

/* Fits what `spec` leaves open. The caller releases `fit` if this succeeds. */
bool fit_of(const kernel_spec *spec, const graph_list *graphs, kernel_spec *fit,
            work_context *context, failure *why);

/* Whether the fit is of this kernel and these features. */
bool fit_is_for(const kernel_spec *fit, const kernel_spec *spec);

/* Fills in what `spec` leaves open. The fit may be of a greater depth, and calibrations are cut
 * down to the spec's. */
bool fit_apply(const kernel_spec *fit, kernel_spec *spec, failure *why);
