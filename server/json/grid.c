#include "server/json/grid.h"

#include "core/query/calibrate.h"
#include "server/json/read.h"

static const double LEAST_FACTOR = 1e-6, MOST_FACTOR = 1e6;

enum { MOST_CANDIDATES = 100000 };

static const char *const FORMS[] = {"gaussian", "laplacian", NULL};

static const struct {
    const char *key;
    unsigned flag; /* 0 when every kernel takes it */
} AXES[AXIS_COUNT] = {
    [AXIS_EDGE_LABELS] = {"edge_labels"},
    [AXIS_H] = {"h", TAKES_H},
    [AXIS_FORM] = {"form", TAKES_SIGMA},
    [AXIS_SIGMA] = {"sigma", TAKES_SIGMA},
    [AXIS_SIGMA_SCALE] = {"sigma_scale", TAKES_SIGMA},
    [AXIS_C] = {"C"},
};

static bool takes(const kernel_spec *base, axis_name name) {
    return (base->kernel->takes & AXES[name].flag) == AXES[name].flag;
}

static bool is_text(const json_t *value, const char *text) {
    return json_is_string(value) && !strcmp(json_string_value(value), text);
}

static bool read_value(const json_t *value, axis_name name, const kernel *taker, double *number,
                       failure *why) {
    int64_t whole;
    *number = json_number_value(value);
    switch (name) {
    case AXIS_EDGE_LABELS:
        *number = json_is_true(value);
        return json_is_boolean(value) || read_mismatch(value, "true or false", why);
    case AXIS_H:
        return (json_as_integer(value, &whole) && whole >= taker->least_h && whole <= MAX_H) ||
               read_mismatch(value,
                             taker->least_h ? "a whole number from 1 to 20"
                                            : "a whole number from 0 to 20",
                             why);
    case AXIS_FORM:
        *number = is_text(value, FORMS[FORM_LAPLACIAN]);
        return *number || is_text(value, FORMS[FORM_GAUSSIAN]) ||
               read_mismatch(value, "\"gaussian\" or \"laplacian\"", why);
    case AXIS_SIGMA:
        return *number > 0 || is_text(value, "auto") ||
               read_mismatch(value, "a positive number or \"auto\"", why);
    default:
        return (*number >= LEAST_FACTOR && *number <= MOST_FACTOR) ||
               read_mismatch(value, "a number from 1e-6 to 1e6", why);
    }
}

/* A lone value stands for a list of one. */
static bool read_axis(const json_t *given, axis_name name, grid *space, failure *why) {
    bool listed = json_is_array(given);
    size_t count = listed ? json_array_size(given) : 1;
    if (!count || count > MOST_AXIS_VALUES)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "The grid lists %zu values of \"%s\". Give from 1 to %d.", count,
                           AXES[name].key, MOST_AXIS_VALUES);
    for (size_t i = 0; i < count; i++) {
        double value;
        if (!read_value(listed ? json_array_get(given, i) : given, name, space->base.kernel, &value,
                        why))
            return listed && failure_under_index(why, i);
        axis_add(&space->axes[name], value);
    }
    return true;
}

/* Whether the kernel brings numbers for each of its levels, and so has no deeper ones. */
static bool fixes_levels(const kernel_spec *base) {
    for (uint32_t level = 1; level < kernel_levels(base); level++)
        if (base->sigma[level] != base->sigma[0]) return true;
    return base->standardizer;
}

static bool check_size(const grid *space, failure *why) {
    size_t candidates = 1;
    for (axis_name name = 0; name < AXIS_COUNT; name++)
        candidates *= MAX(space->axes[name].count, 1);
    return candidates <= MOST_CANDIDATES ||
           failure_set(why, FAILURE_LIMIT, "grid_limit",
                       "The grid has %zu combinations, and the limit is %d. List fewer values.",
                       candidates, MOST_CANDIDATES);
}

bool read_grid(const json_t *value, grid *space, failure *why) {
    kernel_spec *base = &space->base;
    const char *known[AXIS_COUNT + 1] = {0};
    for (axis_name name = 0, count = 0; name < AXIS_COUNT; name++)
        if (takes(base, name)) known[count++] = AXES[name].key;
    if (value && !read_known_keys(value, known, why)) return false;
    for (axis_name name = 0; name < AXIS_COUNT; name++) {
        const json_t *given = read_member(value, AXES[name].key);
        if (given && !read_axis(given, name, space, why))
            return failure_under_key(why, AXES[name].key);
    }
    if (space->axes[AXIS_SIGMA].count) memset(base->sigma, 0, sizeof base->sigma);

    const axis *depths = &space->axes[AXIS_H];
    if (fixes_levels(base) && depths->count && axis_last(depths) > base->options.h) {
        failure_record(
            why, FAILURE_INVALID, "conflicting_keys",
            "The kernel's list of sigmas or its calibration stops at h = %u, and the grid "
            "goes to %g. Leave that out of the kernel, or lower the grid.",
            base->options.h, axis_last(depths));
        return failure_under_key(why, "h");
    }
    for (uint32_t level = kernel_levels(base); level < MAX_LEVELS; level++)
        base->sigma[level] = base->sigma[0];
    return check_size(space, why);
}

unsigned grid_open_axes(const json_t *kernel_given, const kernel_spec *base) {
    unsigned fixed = 0;
    for (axis_name name = 0; name < AXIS_COUNT; name++)
        if (name != AXIS_SIGMA && read_member(kernel_given, AXES[name].key)) fixed |= 1U << name;
    if (!sigma_is_auto(base)) fixed |= 1U << AXIS_SIGMA_SCALE | 1U << AXIS_FORM;
    if (fixes_levels(base)) fixed |= 1U << AXIS_H | 1U << AXIS_EDGE_LABELS;
    return ~fixed;
}

static void write_value(json_writer *out, axis_name name, double value) {
    if (name == AXIS_EDGE_LABELS)
        write_boolean(out, value);
    else if (name == AXIS_FORM)
        write_string(out, FORMS[(int)value]);
    else if (name == AXIS_SIGMA && !value)
        write_string(out, "auto");
    else
        write_number(out, value);
}

/* A sigma that the kernel itself gives is no part of the grid. */
static bool is_shown(const grid *space, axis_name name) {
    return takes(&space->base, name) && (name != AXIS_SIGMA || sigma_is_auto(&space->base));
}

void write_grid(json_writer *out, const grid *space) {
    write_begin_object(out);
    for (axis_name name = 0; name < AXIS_COUNT; name++) {
        if (!is_shown(space, name)) continue;
        write_begin_list_member(out, AXES[name].key);
        for (size_t i = 0; i < space->axes[name].count; i++)
            write_value(out, name, space->axes[name].values[i]);
        write_end_list(out);
    }
    write_end_object(out);
}

void write_candidate(json_writer *out, const grid *space, size_t candidate) {
    write_begin_object(out);
    for (axis_name name = 0; name < AXIS_COUNT; name++) {
        if (!is_shown(space, name)) continue;
        write_key(out, AXES[name].key);
        write_value(out, name, grid_value(space, candidate, name));
    }
    write_end_object(out);
}
