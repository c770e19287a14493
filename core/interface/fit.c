#include "core/interface/fit.h"

#include "core/base/hash.h"
#include "core/graph/builder.h"

static bool is_open(const kernel_spec *spec, const parameter *each) {
    const parameter_value *value = spec_value(spec, each);
    if (!spec_applies(spec, each)) return false;
    if (each->type == TYPE_SCALE) return value->scale[0] == 0;
    return each->type == TYPE_CALIBRATION && !value->fitted;
}

/* A framework fits nothing of its own, so most of these functions pass straight to its base. */

bool spec_is_resolved(const kernel_spec *self) {
    kernel_spec base;
    if (spec_base(self, &base)) return spec_is_resolved(&base);
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(self, i)); i++)
        if (is_open(self, each)) return false;
    return true;
}

bool spec_reopen(kernel_spec *self, parameter_type type) {
    kernel_spec base;
    if (spec_base(self, &base)) {
        base = spec_copy(&base);
        bool reopened = spec_reopen(&base, type) && spec_set_base(self, &base);
        spec_release(&base);
        return reopened;
    }
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(self, i)); i++) {
        if (each->type != type) continue;
        if (type == TYPE_CALIBRATION) calibration_release(self->values[i].fitted);
        memset(&self->values[i], 0, sizeof self->values[i]);
    }
    return true;
}

static parameter_value calibration_value(const kernel_spec *self) {
    kernel_spec base;
    if (spec_base(self, &base)) return calibration_value(&base);
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(self, i)); i++)
        if (each->type == TYPE_CALIBRATION) return self->values[i];
    return (parameter_value){.fitted = NULL};
}

const calibration *spec_calibration(const kernel_spec *self) {
    return calibration_value(self).fitted;
}

uint64_t spec_wanted_id(const kernel_spec *self) { return calibration_value(self).wanted_id; }

enum { FEWEST_TO_FIT = 3 };

/* The positions of the first few graphs whose features differ. */
static bool find_distinct(const graph_list *graphs, size_t found[static FEWEST_TO_FIT],
                          size_t *count, work_context *context, failure *why) {
    uint64_t hashes[FEWEST_TO_FIT];
    graph_cursor cursor = {graphs, context};
    bool read = true;
    for (size_t i = 0; i < graphs->count && *count < FEWEST_TO_FIT; i++) {
        graph_entry next;
        if (!(read = graph_cursor_read(&cursor, i, &next, why))) break;
        hashes[*count] = hash_bytes(next.features.data, next.features.size, 0);
        size_t same = 0;
        while (hashes[same] != hashes[*count]) same++;
        if (same == *count) found[(*count)++] = i;
    }
    graph_cursor_close(&cursor);
    return read;
}

/* A scale that is fitted to one distance gives every pair the same value, and one graph has no
 * distance at all. With the empty graph beside them, the scale follows the graphs' size instead. */
static bool fit_with_empty_graph(kernel_spec *fit, const graph_list *graphs,
                                 const size_t *positions, size_t count, work_context *context,
                                 failure *why) {
    graph_builder builder = {0};
    graph_entry few[FEWEST_TO_FIT] = {0};
    graph_list padded = {0};
    bool fitted = (few[count].graph = builder_finish(&builder, "", NULL, why));
    for (size_t i = 0; fitted && i < count; i++)
        fitted = (few[i].graph = graph_list_whole_graph(graphs, positions[i], context, why));
    fitted = fitted && graph_list_extract(fit, few, NULL, count + 1, &padded, context, why) &&
             operations_of(fit)->fit(fit, &padded, context, why);
    graph_list_free(&padded);
    for (size_t i = 0; i <= count; i++) graph_release(few[i].graph);
    builder_free(&builder);
    return fitted;
}

bool fit_of(const kernel_spec *spec, const graph_list *graphs, kernel_spec *fit,
            work_context *context, failure *why) {
    *fit = spec_copy(spec);
    if (spec_is_resolved(fit)) return true;
    size_t few[FEWEST_TO_FIT], distinct = 0;
    if (find_distinct(graphs, few, &distinct, context, why) &&
        (distinct < FEWEST_TO_FIT ? fit_with_empty_graph(fit, graphs, few, distinct, context, why)
                                  : operations_of(fit)->fit(fit, graphs, context, why)))
        return true;
    spec_release(fit);
    return false;
}

bool fit_is_for(const kernel_spec *fit, const kernel_spec *spec) {
    if (fit->kernel != spec->kernel) return false;
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(spec, i)); i++)
        if (each->type != TYPE_KERNEL && each->effect <= AFFECTS_DEPTH &&
            fit->values[i].integer != spec->values[i].integer)
            return false;
    kernel_spec fit_base, base;
    return !spec_base(fit, &fit_base) || !spec_base(spec, &base) || fit_is_for(&fit_base, &base);
}

static void apply_one(const kernel_spec *fit, kernel_spec *spec, size_t position) {
    const parameter *each = spec_parameter(spec, position);
    const parameter_value *fitted = &fit->values[position];
    parameter_value *own = &spec->values[position];
    if (each->type == TYPE_SCALE) {
        double factor = each->fitted_factor ? each->fitted_factor(spec) : 1;
        for (uint32_t level = 0; level < spec_levels(spec); level++)
            own->scale[level] = fitted->scale[level] * factor;
        return;
    }
    /* A calibration that stops short of the kernel's depth leaves the parameter open. */
    const calibration *table = fitted->fitted;
    if (table && (!table->type->truncate || table->depth >= spec_depth(spec)))
        own->fitted = calibration_retain(table);
}

static bool truncate_calibration(parameter_value *value, uint32_t depth, failure *why) {
    const calibration *whole = value->fitted;
    if (!whole || whole->depth <= depth) return true;
    value->fitted = whole->type->truncate(whole, depth);
    calibration_release(whole);
    return value->fitted || failure_no_memory(why);
}

bool fit_apply(const kernel_spec *fit, kernel_spec *spec, failure *why) {
    kernel_spec base;
    if (spec_base(fit, &base)) return fit_apply(&base, spec, why);
    if (spec_base(spec, &base)) {
        base = spec_copy(&base);
        bool applied =
            fit_apply(fit, &base, why) && (spec_set_base(spec, &base) || failure_no_memory(why));
        spec_release(&base);
        return applied;
    }
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(spec, i)); i++) {
        if (is_open(spec, each)) apply_one(fit, spec, i);
        if (each->type == TYPE_CALIBRATION &&
            !truncate_calibration(&spec->values[i], spec_depth(spec), why))
            return false;
    }
    return true;
}
