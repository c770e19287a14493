#include "core/learn/grid.h"

#include <float.h>

#include "core/interface/fit.h"

/* A fit's time grows with the square of the graphs, while the choice of parameters matters less. */
enum { MOST_GRAPHS_FOR_FINE_GRID = 1000 };

#define FACTOR_RANGE .type = TYPE_NUMBER, .default_value = 1, .minimum = 1e-6, .maximum = 1e6

const parameter PARAMETER_C = {
    .name = "C",
    FACTOR_RANGE,
    .effect = AFFECTS_VALUE,
    .fine_grid = NUMBER_LIST(1, 10, 100, 1000),
    .coarse_grid = NUMBER_LIST(1, 10, 100),
};

const parameter *axis_holds(const axis *self) {
    static const parameter FACTOR = {.name = "each factor", FACTOR_RANGE};
    return self->multiplies ? &FACTOR : self->parameter;
}

static void add_axis(grid *self, const parameter *searched, bool multiplies) {
    self->axes[self->axis_count++] = (axis){searched, multiplies};
}

void grid_init(grid *self, const kernel_spec *base) {
    self->base = *base;
    self->axis_count = 0;
    const parameter *each;
    for (parameter_effect effect = AFFECTS_FEATURES; effect <= AFFECTS_VALUE; effect++)
        for (size_t i = 0; (each = spec_parameter(base, i)); i++)
            if (each->fine_grid.count && each->effect == effect && each->type != TYPE_SCALE)
                add_axis(self, each, false);
    for (size_t i = 0; (each = spec_parameter(base, i)); i++) {
        if (!each->fine_grid.count || each->type != TYPE_SCALE) continue;
        add_axis(self, each, false);
        add_axis(self, each, true);
    }
    add_axis(self, &PARAMETER_C, false);
}

void axis_add(axis *self, double value) {
    size_t at = 0;
    while (at < self->count && self->values[at] < value) at++;
    if (at < self->count && self->values[at] == value) return;
    memmove(self->values + at + 1, self->values + at, (self->count++ - at) * sizeof value);
    self->values[at] = value;
}

void grid_fill_axis(const grid *self, axis *filled, bool searched, size_t graph_count) {
    const parameter *declared = filled->parameter;
    if (filled->count) return;
    if (declared->type == TYPE_SCALE && !filled->multiplies) {
        axis_add(filled, 0);
    } else if (searched) {
        bool coarse = graph_count > MOST_GRAPHS_FOR_FINE_GRID && declared->coarse_grid.count;
        number_list defaults = coarse ? declared->coarse_grid : declared->fine_grid;
        for (size_t i = 0; i < defaults.count; i++) axis_add(filled, defaults.values[i]);
    } else {
        bool is_factor = filled->multiplies || declared == &PARAMETER_C;
        axis_add(filled, is_factor ? 1 : spec_number(&self->base, declared));
    }
}

size_t grid_candidates(const grid *self) {
    size_t count = 1;
    for (size_t i = 0; i < self->axis_count; i++) count *= self->axes[i].count;
    return count;
}

size_t grid_position(const grid *self, size_t candidate, const axis *along) {
    for (const axis *faster = grid_penalties(self); faster > along; faster--)
        candidate /= faster->count;
    return candidate % along->count;
}

static bool makes_variants(const axis *each) {
    return each->parameter->effect == AFFECTS_FEATURES ||
           each->parameter->effect == AFFECTS_DISTANCES;
}

size_t grid_variants(const grid *self) {
    size_t count = 1;
    for (const axis *each = self->axes; each < grid_penalties(self); each++)
        if (makes_variants(each)) count *= each->count;
    return count;
}

size_t grid_variant_of(const grid *self, size_t candidate) {
    size_t variant = 0;
    for (const axis *each = self->axes; each < grid_penalties(self); each++)
        if (makes_variants(each))
            variant = variant * each->count + grid_position(self, candidate, each);
    return variant;
}

kernel_spec grid_variant_kernel(const grid *self, size_t variant) {
    kernel_spec spec = self->base;
    for (size_t i = self->axis_count - 1; i-- > 0;) {
        const axis *each = &self->axes[i];
        if (each->parameter->effect == AFFECTS_DEPTH)
            spec_set_number(&spec, each->parameter, axis_last(each));
        if (!makes_variants(each)) continue;
        spec_set_number(&spec, each->parameter, each->values[variant % each->count]);
        variant /= each->count;
    }
    return spec;
}

kernel_spec grid_kernel(const grid *self, size_t candidate) {
    kernel_spec spec = self->base;
    for (const axis *each = self->axes; each < grid_penalties(self); each++)
        if (each->parameter->type != TYPE_SCALE)
            spec_set_number(&spec, each->parameter, grid_value(self, candidate, each));
    return spec;
}

bool grid_resolve(const grid *self, size_t candidate, const kernel_spec *fit, kernel_spec *resolved,
                  failure *why) {
    if (!fit_apply(fit, resolved, why)) return false;
    for (const axis *each = self->axes; each < grid_penalties(self); each++) {
        if (each->parameter->type != TYPE_SCALE) continue;
        double value = grid_value(self, candidate, each);
        double *scale = spec_find(resolved, each->parameter)->scale;
        for (uint32_t level = 0; value && level < spec_levels(resolved); level++) {
            double next = each->multiplies ? value * scale[level] : value;
            scale[level] = MIN(MAX(next, DBL_MIN), DBL_MAX);
        }
    }
    return true;
}
