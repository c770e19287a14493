#include "server/json/kernel.h"

#include <stdio.h>

#include "core/query/calibrate.h"
#include "server/json/read.h"
#include "server/json/write.h"

enum { LEAST_BITS = 8, MOST_BITS = 64, MOST_HEADER_BYTES = 7000, MOST_INLINE_BYTES = 64 << 10 };

static const char *const FORMS[] = {"gaussian", "laplacian", NULL};

static const struct parameter {
    const char *name;
    unsigned flag; /* 0 when every kernel takes it */
    const char *type, *summary;
} PARAMETERS[] = {
    {"h", TAKES_H, "integer", "How many rounds of relabeling."},
    {"sigma", TAKES_SIGMA, "sigma", "The width: a number, a list with one a level, or \"auto\"."},
    {"form", TAKES_SIGMA, "choice", "How a distance becomes a value."},
    {"bits", TAKES_BITS, "integer", "The width of each label's hash."},
    {"seed", TAKES_BITS, "integer", "Picks the labels' hashes."},
    {"normalize", 0, "boolean", "Scale values so that a graph scores 1 against itself."},
    {"edge_labels", 0, "boolean", "Turn each edge into a vertex that carries its label."},
    {"calibration", TAKES_CALIBRATION, "calibration",
     "The means and deviations of an earlier reply, or their id. Left out, the corpus's."},
};

static bool takes(const kernel *self, const struct parameter *each) {
    return (self->takes & each->flag) == each->flag;
}

static const kernel *read_name(const json_t *name, failure *why) {
    const kernel *found = json_is_string(name) ? kernel_named(json_string_value(name)) : NULL;
    if (found) return found;
    char expected[300] = "the name of a kernel (";
    for (const kernel *const *each = KERNELS; *each; each++)
        snprintf(strchr(expected, '\0'), sizeof expected - strlen(expected), "%s%s", (*each)->name,
                 each[1] ? ", " : ")");
    read_mismatch(name, expected, why);
    why->code = "unknown_kernel";
    return NULL;
}

static bool check_keys(const json_t *value, const kernel *self, failure *why) {
    const char *known[COUNT_OF(PARAMETERS) + 2] = {"name"};
    for (size_t i = 0, count = 1; i < COUNT_OF(PARAMETERS); i++)
        if (takes(self, &PARAMETERS[i])) known[count++] = PARAMETERS[i].name;
    return read_known_keys(value, known, why);
}

static bool read_sigma(const json_t *sigma, kernel_spec *spec, failure *why) {
    if (!sigma || (json_is_string(sigma) && !strcmp(json_string_value(sigma), "auto"))) return true;
    uint32_t levels = kernel_levels(spec);
    bool listed = json_is_array(sigma);
    if (listed && json_array_size(sigma) != levels)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "\"sigma\" lists %zu numbers, but this kernel has %u level%s. Give one "
                           "a level, a single number, or \"auto\".",
                           json_array_size(sigma), levels, levels == 1 ? "" : "s (0 to h)");
    for (uint32_t level = 0; level < levels; level++) {
        const json_t *number = listed ? json_array_get(sigma, level) : sigma;
        if ((spec->sigma[level] = json_number_value(number)) > 0) continue;
        read_mismatch(number, "\"sigma\" to be a positive number, a list of them, or \"auto\"",
                      why);
        return listed && failure_under_index(why, level);
    }
    return true;
}

static bool read_standardizer(const json_t *given, kernel_spec *spec, calibration_id *named,
                              failure *why) {
    if (!given) return true;
    if (json_is_object(given))
        return (spec->standardizer = read_calibration(given, spec->options.h, why));
    if (!named || json_string_length(given) != sizeof named->text - 1)
        return read_mismatch(given, "the \"calibration\" object of an earlier reply", why);
    memcpy(named->text, json_string_value(given), sizeof named->text);
    return true;
}

static bool read_parameters(const json_t *value, kernel_spec *spec, calibration_id *named,
                            failure *why) {
    int64_t h = spec->options.h, bits = spec->options.bits, seed = 0;
    unsigned form = spec->form;
    if (!check_keys(value, spec->kernel, why) ||
        !read_integer(value, "h", spec->kernel->least_h, MAX_H, &h, why) ||
        !read_integer(value, "bits", LEAST_BITS, MOST_BITS, &bits, why) ||
        !read_integer(value, "seed", 0, INT64_MAX, &seed, why) ||
        !read_choice(value, "form", FORMS, &form, why) ||
        !read_boolean(value, "normalize", &spec->normalize, why) ||
        !read_boolean(value, "edge_labels", &spec->options.edge_labels, why))
        return false;
    spec->options.h = h;
    spec->options.bits = bits;
    spec->options.seed = seed;
    spec->form = form;
    if (!read_sigma(read_member(value, "sigma"), spec, why)) return failure_under_key(why, "sigma");
    return read_standardizer(read_member(value, "calibration"), spec, named, why) ||
           failure_under_key(why, "calibration");
}

bool read_kernel(const json_t *value, kernel_spec *spec, calibration_id *named, failure *why) {
    bool is_object = json_is_object(value);
    const kernel *chosen = read_name(is_object ? read_member(value, "name") : value, why);
    if (!chosen) return is_object && failure_under_key(why, "name");
    *spec = kernel_defaults(chosen);
    if (named) *named = (calibration_id){""};
    return !is_object || read_parameters(value, spec, named, why);
}

static void write_sigma(json_writer *out, const kernel_spec *spec) {
    uint32_t levels = kernel_levels(spec), same = 1;
    while (same < levels && spec->sigma[same] == spec->sigma[0]) same++;
    if (sigma_is_auto(spec))
        write_string(out, "auto");
    else if (same == levels)
        write_number(out, spec->sigma[0]);
    else
        write_numbers(out, spec->sigma, levels);
}

/* Leaves the object open. */
static void write_parameters(json_writer *out, const kernel_spec *spec) {
    write_begin_object(out);
    write_string_member(out, "name", spec->kernel->name);
    if (spec->kernel->takes & TAKES_H) write_integer_member(out, "h", spec->options.h);
    if (spec->kernel->takes & TAKES_SIGMA) {
        write_key(out, "sigma");
        write_sigma(out, spec);
        write_string_member(out, "form", FORMS[spec->form]);
    }
    if (spec->kernel->takes & TAKES_BITS) {
        write_integer_member(out, "bits", spec->options.bits);
        write_integer_member(out, "seed", (int64_t)spec->options.seed);
    }
    write_boolean_member(out, "normalize", spec->normalize);
    write_boolean_member(out, "edge_labels", spec->options.edge_labels);
}

void write_kernel(json_writer *out, const kernel_spec *spec) {
    write_parameters(out, spec);
    if (spec->standardizer) {
        write_key(out, "calibration");
        write_calibration(out, spec->standardizer);
    }
    write_end_object(out);
}

static void write_kernel_by_id(json_writer *out, const kernel_spec *spec) {
    write_parameters(out, spec);
    write_string_member(out, "calibration", calibration_id_of(spec->standardizer).text);
    write_end_object(out);
}

void write_kernel_briefly(json_writer *out, const kernel_spec *spec) {
    json_writer before = *out;
    write_kernel(out, spec);
    if (out->text.size - before.text.size <= MOST_INLINE_BYTES) return;
    out->text.size = before.text.size;
    out->needs_comma = before.needs_comma;
    write_kernel_by_id(out, spec);
}

void write_kernel_header(buffer *out, const kernel_spec *spec) {
    json_writer whole = {0}, brief = {0};
    size_t start = out->size;
    write_kernel(&whole, spec);
    append_as_ascii(out, buffer_span(&whole.text));
    if (out->size - start > MOST_HEADER_BYTES) {
        write_kernel_by_id(&brief, spec);
        out->size = start;
        append_as_ascii(out, buffer_span(&brief.text));
    }
    out->failed = out->failed || whole.text.failed || brief.text.failed;
    buffer_free(&whole.text);
    buffer_free(&brief.text);
}

static void write_bounds(json_writer *out, int64_t least, int64_t most) {
    write_integer_member(out, "minimum", least);
    write_integer_member(out, "maximum", most);
}

static void write_range(json_writer *out, const kernel *self, const char *parameter) {
    if (!strcmp(parameter, "h")) write_bounds(out, self->least_h, MAX_H);
    if (!strcmp(parameter, "bits")) write_bounds(out, LEAST_BITS, MOST_BITS);
    if (!strcmp(parameter, "seed")) write_integer_member(out, "minimum", 0);
    if (!strcmp(parameter, "form")) {
        write_begin_list_member(out, "choices");
        for (const char *const *form = FORMS; *form; form++) write_string(out, *form);
        write_end_list(out);
    }
}

void write_kernel_description(json_writer *out, const kernel *self) {
    write_begin_object(out);
    write_string_member(out, "name", self->name);
    write_string_member(out, "family", self->match ? "assignment" : "histogram");
    write_begin_list_member(out, "aliases");
    if (self->alias) write_string(out, self->alias);
    write_end_list(out);
    write_string_member(out, "summary", self->summary);
    write_begin_object_member(out, "parameters");
    for (const struct parameter *each = PARAMETERS; each < PARAMETERS + COUNT_OF(PARAMETERS);
         each++) {
        if (!takes(self, each)) continue;
        write_begin_object_member(out, each->name);
        write_string_member(out, "type", each->type);
        write_string_member(out, "summary", each->summary);
        write_range(out, self, each->name);
        write_end_object(out);
    }
    write_end_object(out);
    write_key(out, "defaults");
    kernel_spec defaults = kernel_defaults(self);
    write_kernel(out, &defaults);
    write_end_object(out);
}
