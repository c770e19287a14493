#include "server/json/kernel.h"

#include "core/kernels/registry.h"
#include "server/json/calibration.h"
#include "server/json/parameter.h"
#include "server/json/read.h"

/* A framework's base may be a framework, but each adds a factor to the work. */
enum { MOST_NESTING = 3 };

typedef struct {
    bool ids_allowed;
    unsigned nesting;
} kernel_reading;

static bool read_spec(const json_t *value, kernel_reading how, kernel_spec *spec, failure *why);

static kernel_spec defaults_of(const kernel *chosen, unsigned nesting) {
    return nesting ? spec_defaults_as_base(chosen) : spec_defaults(chosen);
}

static const kernel *read_name(const json_t *name, failure *why) {
    const kernel *found = json_is_string(name) ? kernel_named(json_string_value(name)) : NULL;
    if (found) return found;
    char expected[400] = "the name of a kernel (";
    for (const kernel *const *each = KERNELS; *each; each++)
        snprintf(strchr(expected, '\0'), sizeof expected - strlen(expected), "%s%s", (*each)->name,
                 each[1] ? ", " : ")");
    read_mismatch(name, expected, why);
    why->code = "unknown_kernel";
    return NULL;
}

/* Levels beyond the spec's own repeat the first, for a grid that goes deeper. */
static bool read_scale(const json_t *given, const char *name, uint32_t levels, double *scale,
                       failure *why) {
    if (json_is_auto(given)) return true;
    bool listed = json_is_array(given);
    if (listed && json_array_size(given) != levels)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "\"%s\" lists %zu numbers, but this kernel has %u level%s. Give one "
                           "a level, a single number, or \"auto\".",
                           name, json_array_size(given), levels, levels == 1 ? "" : "s (0 to h)");
    for (uint32_t level = 0; level < MAX_LEVELS; level++) {
        const json_t *number = listed ? json_array_get(given, level < levels ? level : 0) : given;
        if ((scale[level] = json_number_value(number)) > 0) continue;
        char expected[120];
        snprintf(expected, sizeof expected,
                 "\"%s\" to be a positive number, a list of them, or \"auto\"", name);
        read_mismatch(number, expected, why);
        return listed && failure_under_index(why, level);
    }
    return true;
}

static bool check_base(const kernel_spec *base, failure *why) {
    return !operations_of(base)->bracket ||
           failure_set(why, FAILURE_INVALID, "invalid_base",
                       "%s cannot be a base kernel: it may run out of time on a pair, and a "
                       "framework needs every value. Choose another base, such as ged-upper.",
                       base->kernel->name);
}

/* Starts the spec again, with the descriptor that suits this base. */
static bool read_base(const json_t *given, kernel_reading how, kernel_spec *spec, failure *why) {
    if (++how.nesting > MOST_NESTING)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "Kernels may be nested at most %d deep.", MOST_NESTING);
    kernel_spec base;
    bool read = read_spec(given, how, &base, why) && check_base(&base, why);
    if (read) {
        *spec = defaults_of(spec_base_parameter(spec)->descriptor_over(&base), how.nesting - 1);
        read = spec_set_base(spec, &base) || failure_no_memory(why);
    }
    spec_release(&base);
    return read;
}

/* A kernel that becomes a framework leaves some of its parameters to the base. */
static bool check_left_to_base(const json_t *value, const kernel *alone, kernel_spec *framework,
                               failure *why) {
    const parameter *each;
    for (size_t i = 0; i < MAX_PARAMETERS && (each = alone->parameters[i]); i++)
        if (read_member(value, each->name) && !spec_find(framework, each))
            return read_conflict(why, each->name,
                                 "With a base, %s does not take \"%s\". Give it in the base.",
                                 alone->name, each->name);
    return true;
}

static bool read_value(const json_t *given, kernel_reading how, kernel_spec *spec, size_t position,
                       failure *why) {
    const parameter *declared = spec_parameter(spec, position);
    parameter_value *value = &spec->values[position];
    switch (declared->type) {
    case TYPE_SCALE:
        return read_scale(given, declared->name, spec_levels(spec), value->scale, why);
    case TYPE_CALIBRATION:
        if (json_is_object(given))
            return (value->fitted =
                        read_calibration(given, declared->calibration_type, spec_depth(spec), why));
        return (how.ids_allowed &&
                calibration_id_parse(json_string_value(given), &value->wanted_id)) ||
               read_mismatch(given, "the \"calibration\" object of an earlier reply", why);
    case TYPE_KERNEL:
        return true; /* it was read first */
    default:
        return read_parameter(given, declared, value, why);
    }
}

static bool read_spec(const json_t *value, kernel_reading how, kernel_spec *spec, failure *why) {
    bool is_object = json_is_object(value);
    const kernel *chosen = read_name(is_object ? read_member(value, "name") : value, why);
    *spec = defaults_of(chosen, how.nesting);
    if (!chosen) return is_object && failure_under_key(why, "name");
    if (!is_object) return true;

    const char *known[MAX_PARAMETERS + 2] = {"name"};
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(spec, i)); i++) known[i + 1] = each->name;
    if (!read_known_keys(value, known, why)) return false;
    const json_t *base = (each = spec_base_parameter(spec)) ? read_member(value, each->name) : NULL;
    if (base && !read_base(base, how, spec, why)) return failure_under_key(why, each->name);
    if (base && !check_left_to_base(value, chosen, spec, why)) return false;
    /* The depth comes in the first pass, since it says how long scales and calibrations are. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; (each = spec_parameter(spec, i)); i++) {
            const json_t *given = read_member(value, each->name);
            if (given && (each->effect != AFFECTS_DEPTH) == pass &&
                !read_value(given, how, spec, i, why))
                return failure_under_key(why, each->name);
        }
    for (size_t i = 0; (each = spec_parameter(spec, i)); i++)
        if (read_member(value, each->name) && !spec_applies(spec, each)) {
            failure_record(why, FAILURE_INVALID, "conflicting_keys",
                           "\"%s\" applies only with \"%s\": true. Set that, or leave it out.",
                           each->name, each->only_with);
            return failure_under_key(why, each->name);
        }
    return true;
}

bool read_kernel(const json_t *value, bool ids_allowed, kernel_spec *spec, failure *why) {
    return read_spec(value, (kernel_reading){ids_allowed}, spec, why);
}

static void write_scale(json_writer *out, const double *scale, uint32_t levels) {
    uint32_t same = 1;
    while (same < levels && scale[same] == scale[0]) same++;
    if (scale[0] == 0)
        write_string(out, "auto");
    else if (same == levels)
        write_number(out, scale[0]);
    else
        write_numbers(out, scale, levels);
}

static bool is_named(const calibration *fitted, calibration_detail detail) {
    return detail == CALIBRATIONS_NAMED ||
           (detail == CALIBRATIONS_BRIEF && calibration_is_long(fitted));
}

void write_kernel(json_writer *out, const kernel_spec *spec, calibration_detail detail) {
    write_begin_object(out);
    write_string_member(out, "name", spec->kernel->name);
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(spec, i)); i++) {
        const parameter_value *value = &spec->values[i];
        if (each->type == TYPE_CALIBRATION && !value->fitted) continue;
        kernel_spec base;
        if (each->type == TYPE_KERNEL && !spec_base(spec, &base)) continue;
        write_key(out, each->name);
        if (each->type == TYPE_SCALE) {
            write_scale(out, value->scale, spec_levels(spec));
        } else if (each->type == TYPE_CALIBRATION && is_named(value->fitted, detail)) {
            write_string(out, calibration_id_text(value->fitted->id).text);
        } else if (each->type == TYPE_CALIBRATION) {
            write_calibration(out, value->fitted);
        } else if (each->type == TYPE_KERNEL) {
            write_kernel(out, &base, detail);
        } else {
            write_parameter(out, each, value);
        }
    }
    write_end_object(out);
}

void write_unused_parts(json_writer *out, const kernel_spec *spec, uint32_t graph_flags) {
    const kernel *used = spec_innermost(spec).kernel;
    static const parameter *const PARTS[] = {&PARAMETER_EDGE_LABELS, &PARAMETER_DIRECTION,
                                             &PARAMETER_EDGE_WEIGHTS, &PARAMETER_NODE_ATTRIBUTES};
    for (size_t p = 0; p < COUNT_OF(PARTS); p++) {
        bool unused = graph_flags & PARTS[p]->graph_part;
        for (size_t i = 0; unused && i < MAX_PARAMETERS && used->parameters[i]; i++)
            unused = used->parameters[i]->graph_part != PARTS[p]->graph_part;
        if (unused)
            write_format(out, "The kernel %s ignores the graphs' %s. The kernel \"auto\" does not.",
                         used->name, PARTS[p]->name);
    }
}
