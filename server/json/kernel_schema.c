#include "server/json/kernel_schema.h"

#include "core/kernels/registry.h"
#include "core/learn/grid.h"
#include "server/json/grid.h"
#include "server/json/kernel.h"
#include "server/json/parameter.h"

/* Each type's name in /v1/kernels, and the members of its JSON Schema other than its range. */
static const struct {
    const char *name, *schema;
} TYPES[] = {
    [TYPE_BOOLEAN] = {"boolean", "\"type\":\"boolean\""},
    [TYPE_INTEGER] = {"integer", "\"type\":\"integer\""},
    [TYPE_NUMBER] = {"number", "\"type\":\"number\""},
    [TYPE_CHOICE] = {"choice", ""},
    [TYPE_SCALE] = {"sigma", "\"$ref\":\"#/components/schemas/Scale\""},
    [TYPE_CALIBRATION] = {"calibration", "\"type\":[\"object\",\"string\"]"},
    [TYPE_KERNEL] = {"kernel", "\"$ref\":\"#/components/schemas/Kernel\""},
};

void write_kernel_description(json_writer *out, const kernel *described) {
    kernel_spec defaults = spec_defaults(described);
    write_begin_object(out);
    write_string_member(out, "name", described->name);
    write_string_member(out, "family", described->family);
    write_begin_list_member(out, "aliases");
    if (described->alias) write_string(out, described->alias);
    write_end_list(out);
    write_string_member(out, "summary", described->summary);
    write_boolean_member(out, "ignores_node_labels", described->ignores_node_labels);
    write_begin_object_member(out, "parameters");
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(&defaults, i)); i++) {
        write_begin_object_member(out, each->name);
        write_string_member(out, "type", TYPES[each->type].name);
        write_string_member(out, "summary", each->summary);
        write_parameter_range(out, each, "choices");
        write_end_object(out);
    }
    write_end_object(out);
    write_key(out, "defaults");
    write_kernel(out, &defaults, CALIBRATIONS_WHOLE);
    write_end_object(out);
}

static void write_literal(json_writer *out, const char *json) {
    write_serialized(out, (span){json, strlen(json)});
}

/* Whether an earlier kernel of the registry has a parameter of this name. */
static bool comes_earlier(const kernel *const *owner, const char *name) {
    for (const kernel *const *earlier = KERNELS; earlier < owner; earlier++)
        for (size_t i = 0; i < MAX_PARAMETERS && (*earlier)->parameters[i]; i++)
            if (!strcmp((*earlier)->parameters[i]->name, name)) return true;
    return false;
}

/* Visits each name once. Where kernels differ about a name, the first in the registry must be the
 * most lenient, which a test checks. */
static void each_parameter(json_writer *out, void visit(json_writer *, const parameter *)) {
    for (const kernel *const *owner = KERNELS; *owner; owner++)
        for (size_t i = 0; i < MAX_PARAMETERS && (*owner)->parameters[i]; i++)
            if (!comes_earlier(owner, (*owner)->parameters[i]->name))
                visit(out, (*owner)->parameters[i]);
}

/* Client generators need an enum's values to be of one type. So a switch with more positions, whose
 * choices begin with false and true, is written as a boolean or one of the rest. */
static void write_schema_members(json_writer *out, const parameter *declared) {
    const char *const *choices = declared->choices;
    if (choices && !strcmp(choices[0], "false") && !strcmp(choices[1], "true")) {
        write_begin_list_member(out, "anyOf");
        write_literal(out, "{\"type\":\"boolean\"}");
        write_begin_object(out);
        write_parameter_range(out, &(parameter){.type = TYPE_CHOICE, .choices = choices + 2},
                              "enum");
        write_end_object(out);
        write_end_list(out);
    } else {
        write_literal(out, TYPES[declared->type].schema);
        write_parameter_range(out, declared, "enum");
    }
}

static void write_property(json_writer *out, const parameter *declared) {
    write_begin_object_member(out, declared->name);
    write_string_member(out, "description", declared->summary);
    write_schema_members(out, declared);
    write_end_object(out);
}

static void write_axis_property(json_writer *out, const axis *listed) {
    write_begin_object_member(out, axis_name(listed).text);
    write_literal(out, "\"type\":\"array\",\"minItems\":1");
    write_integer_member(out, "maxItems", MOST_AXIS_VALUES);
    write_begin_object_member(out, "items");
    if (axis_holds(listed)->type == TYPE_SCALE)
        write_literal(
            out, "\"anyOf\":[{\"type\":\"number\",\"exclusiveMinimum\":0},{\"enum\":[\"auto\"]}]");
    else
        write_schema_members(out, axis_holds(listed));
    write_end_object(out);
    write_end_object(out);
}

static void write_axis_properties(json_writer *out, const parameter *declared) {
    if (!declared->fine_grid.count) return;
    write_axis_property(out, &(axis){declared});
    if (declared->type == TYPE_SCALE)
        write_axis_property(out, &(axis){declared, .multiplies = true});
}

static void begin_object_schema(json_writer *out, const char *name, const char *description) {
    write_begin_object_member(out, name);
    write_string_member(out, "description", description);
    write_literal(out, "\"type\":\"object\",\"additionalProperties\":false");
}

void write_kernel_schemas(json_writer *out) {
    write_begin_object_member(out, "KernelName");
    write_begin_list_member(out, "enum");
    for (const kernel *const *each = KERNELS; *each; each++) {
        write_string(out, (*each)->name);
        if ((*each)->alias) write_string(out, (*each)->alias);
    }
    write_end_list(out);
    write_end_object(out);

    begin_object_schema(out, "KernelObject",
                        "GET /v1/kernels says which kernel takes which parameter. A reply's "
                        "kernel, sent back, gives the same numbers.");
    write_literal(out, "\"required\":[\"name\"]");
    write_begin_object_member(out, "properties");
    write_literal(out, "\"name\":{\"$ref\":\"#/components/schemas/KernelName\"}");
    each_parameter(out, write_property);
    write_end_object(out);
    write_end_object(out);

    begin_object_schema(
        out, "Grid",
        "The values to search. Left out, all that the kernel leaves open is searched.");
    write_begin_object_member(out, "properties");
    each_parameter(out, write_axis_properties);
    write_axis_properties(out, &PARAMETER_C);
    write_end_object(out);
    write_end_object(out);
}
