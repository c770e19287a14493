#include "server/json/grid.h"

#include "core/interface/fit.h"
#include "server/json/parameter.h"
#include "server/json/read.h"

enum { MOST_CANDIDATES = 100000 };

axis_key axis_name(const axis *self) {
    axis_key key;
    snprintf(key.text, sizeof key.text, "%s%s", self->parameter->name,
             self->multiplies ? "_scale" : "");
    return key;
}

static bool read_value(const json_t *given, const axis *along, double *number, failure *why) {
    const parameter *declared = axis_holds(along);
    if (declared->type == TYPE_SCALE)
        return (*number = json_number_value(given)) > 0 || json_is_auto(given) ||
               read_mismatch(given, "a positive number or \"auto\"", why);
    parameter_value value;
    if (!read_parameter(given, declared, &value, why)) return false;
    *number = declared->type == TYPE_NUMBER ? value.number : (double)value.integer;
    return true;
}

/* A lone value stands for a list of one. */
static bool read_axis(const json_t *given, axis *filled, failure *why) {
    bool listed = json_is_array(given);
    size_t count = listed ? json_array_size(given) : 1;
    if (!count || count > MOST_AXIS_VALUES)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "The grid lists %zu values of \"%s\". Give from 1 to %d.", count,
                           axis_name(filled).text, MOST_AXIS_VALUES);
    for (size_t i = 0; i < count; i++) {
        double value;
        if (!read_value(listed ? json_array_get(given, i) : given, filled, &value, why))
            return listed && failure_under_index(why, i);
        axis_add(filled, value);
    }
    return true;
}

static bool is_given(const kernel_spec *spec, const parameter *each) {
    return each->type == TYPE_SCALE && spec_value(spec, each)->scale[0] != 0;
}

/* Whether the kernel brings numbers for each of its own levels, and so has none for others. */
static bool has_numbers_by_level(const kernel_spec *base) {
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(base, i)); i++) {
        const parameter_value *value = &base->values[i];
        if (each->type == TYPE_CALIBRATION && value->fitted && value->fitted->type->truncate)
            return true;
        for (uint32_t level = 1; each->type == TYPE_SCALE && level < spec_levels(base); level++)
            if (value->scale[level] != value->scale[0]) return true;
    }
    return false;
}

static bool check_depth(const grid *space, const axis *depths, failure *why) {
    uint32_t own = spec_depth(&space->base);
    if (!depths->count || axis_last(depths) <= own || !has_numbers_by_level(&space->base))
        return true;
    return read_conflict(
        why, depths->parameter->name,
        "The kernel's list of sigmas or its calibration stops at %s = %u, and the grid "
        "goes to %g. Leave that out of the kernel, or lower the grid.",
        depths->parameter->name, own, axis_last(depths));
}

bool read_axes(const json_t *value, grid *space, failure *why) {
    for (axis *each = space->axes; each <= grid_penalties(space); each++) {
        axis_key key = axis_name(each);
        const json_t *given = read_member(value, key.text);
        if (!given) continue;
        if (!read_axis(given, each, why)) return failure_under_key(why, key.text);
        /* The grid's "auto" is automatic, whatever the kernel gave. */
        if (axis_holds(each)->type == TYPE_SCALE) spec_set_number(&space->base, each->parameter, 0);
    }
    for (const axis *each = space->axes; each < grid_penalties(space); each++)
        if (each->parameter->effect == AFFECTS_DEPTH && !check_depth(space, each, why))
            return false;
    return true;
}

/* Fails unless one of the grids has an axis for each key. */
static bool check_keys(const json_t *value, const grid *grids, size_t count, failure *why) {
    axis_key keys[MOST_GRIDS * MOST_AXES];
    const char *known[MOST_GRIDS * MOST_AXES + 1] = {0};
    size_t found = 0;
    for (const grid *space = grids; space < grids + count; space++)
        for (const axis *each = space->axes; each <= grid_penalties(space); each++) {
            keys[found] = axis_name(each);
            size_t same = 0;
            while (strcmp(keys[same].text, keys[found].text) != 0) same++;
            known[same] = keys[same].text;
            found += same == found;
        }
    return read_known_keys(value, known, why);
}

bool grid_takes(const grid *space, const json_t *value) {
    return check_keys(value, space, 1, &(failure){0});
}

bool read_grid(const json_t *value, search_space *space, failure *why) {
    if (value && !check_keys(value, space->grids, space->count, why)) return false;
    double candidates = 0;
    for (grid *each = space->grids; each < space->grids + space->count; each++) {
        if (!read_axes(value, each, why)) return false;
        double product = 1;
        for (size_t i = 0; i < each->axis_count; i++) product *= MAX(each->axes[i].count, 1);
        candidates += product;
    }
    return candidates <= MOST_CANDIDATES ||
           failure_set(why, FAILURE_LIMIT, "grid_limit",
                       "The grid has %.0f combinations, and the limit is %d. List fewer values.",
                       candidates, MOST_CANDIDATES);
}

bool axis_is_open(const grid *space, const axis *asked, const json_t *kernel_given) {
    const parameter *declared = asked->parameter, *each;
    if (declared == &PARAMETER_C) return true;
    if (declared->type != TYPE_SCALE && read_member(kernel_given, declared->name)) return false;
    if (declared->effect <= AFFECTS_DEPTH)
        return !spec_calibration(&space->base) && !has_numbers_by_level(&space->base);
    /* A given scale was chosen for the kernel's own way of turning distances into values. */
    for (size_t i = 0; (each = spec_parameter(&space->base, i)); i++)
        if (is_given(&space->base, each)) return false;
    return true;
}

static void write_value(json_writer *out, const axis *along, double number) {
    const parameter *declared = axis_holds(along);
    if (declared->type == TYPE_SCALE && number == 0)
        write_string(out, "auto");
    else if (declared->type == TYPE_SCALE || declared->type == TYPE_NUMBER)
        write_number(out, number);
    else
        write_parameter(out, declared, &(parameter_value){.integer = (int64_t)number});
}

/* A scale that the kernel itself gives is no part of the grid. */
static bool is_shown(const grid *space, const axis *each) {
    return each->multiplies || !is_given(&space->base, each->parameter);
}

void write_grid(json_writer *out, const grid *space) {
    write_begin_object(out);
    for (const axis *each = space->axes; each <= grid_penalties(space); each++) {
        if (!is_shown(space, each)) continue;
        write_begin_list_member(out, axis_name(each).text);
        for (size_t i = 0; i < each->count; i++) write_value(out, each, each->values[i]);
        write_end_list(out);
    }
    write_end_object(out);
}

static void write_term(json_writer *out, const search_space *all, struct recipe_term term) {
    const grid *space = &all->grids[term.grid];
    if (all->count > 1) write_string_member(out, "kernel", space->base.kernel->name);
    for (const axis *each = space->axes; each < grid_penalties(space); each++) {
        if (!is_shown(space, each)) continue;
        write_key(out, axis_name(each).text);
        write_value(out, each, grid_value(space, term.candidate, each));
    }
}

void write_candidate(json_writer *out, const search_space *space, const recipe *terms,
                     size_t penalty) {
    write_begin_object(out);
    write_term(out, space, terms->terms[0]);
    write_number_member(out, PARAMETER_C.name, space_penalties(space)->values[penalty]);
    if (terms->count > 1) {
        write_begin_object_member(out, "plus");
        write_term(out, space, terms->terms[1]);
        write_end_object(out);
    }
    write_end_object(out);
}
