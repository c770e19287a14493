#include "core/interface/spec.h"

#include <string.h>

#include "core/base/hash.h"
#include "core/interface/kernel.h"

struct base_spec {
    refcount references;
    kernel_spec spec;
};

const parameter *spec_parameter(const kernel_spec *self, size_t position) {
    return self->kernel && position < MAX_PARAMETERS ? self->kernel->parameters[position] : NULL;
}

kernel_spec spec_defaults(const kernel *chosen) {
    kernel_spec self;
    memset(&self, 0, sizeof self); /* an initializer need only clear a union's first member */
    self.kernel = chosen;
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(&self, i)); i++)
        spec_set_number(&self, each, each->default_value);
    return self;
}

kernel_spec spec_copy(const kernel_spec *self) {
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(self, i)); i++) {
        const parameter_value *value = &self->values[i];
        if (each->type == TYPE_CALIBRATION) calibration_retain(value->fitted);
        if (each->type == TYPE_KERNEL && value->base) refcount_retain(&value->base->references);
    }
    return *self;
}

static void release_base(const base_spec *base) {
    if (!base || !refcount_release(&base->references)) return;
    spec_release(&((base_spec *)base)->spec);
    free((void *)base);
}

void spec_release(kernel_spec *self) {
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(self, i)); i++) {
        if (each->type == TYPE_CALIBRATION) calibration_release(self->values[i].fitted);
        if (each->type == TYPE_KERNEL) release_base(self->values[i].base);
    }
    self->kernel = NULL;
}

parameter_value *spec_find(kernel_spec *self, const parameter *wanted) {
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(self, i)); i++)
        if (each == wanted) return &self->values[i];
    return NULL;
}

const parameter_value *spec_value(const kernel_spec *self, const parameter *wanted) {
    static const parameter_value ABSENT = {.scale = {0}};
    const parameter_value *found = spec_find((kernel_spec *)self, wanted);
    return found ? found : &ABSENT;
}

bool spec_applies(const kernel_spec *self, const parameter *declared) {
    const parameter *each;
    for (size_t i = 0; declared->only_with && (each = spec_parameter(self, i)); i++)
        if (!strcmp(each->name, declared->only_with)) return self->values[i].integer;
    return true;
}

double spec_number(const kernel_spec *self, const parameter *wanted) {
    const parameter_value *value = spec_value(self, wanted);
    return wanted->type == TYPE_NUMBER ? value->number : (double)value->integer;
}

void spec_set_number(kernel_spec *self, const parameter *wanted, double number) {
    parameter_value *value = spec_find(self, wanted);
    if (!value || wanted->type == TYPE_CALIBRATION || wanted->type == TYPE_KERNEL) return;
    if (wanted->type == TYPE_SCALE)
        for (size_t level = 0; level < MAX_LEVELS; level++) value->scale[level] = number;
    else if (wanted->type == TYPE_NUMBER)
        value->number = number;
    else
        value->integer = (int64_t)number;
}

uint32_t spec_depth(const kernel_spec *self) {
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(self, i)); i++)
        if (each->effect == AFFECTS_DEPTH) return self->values[i].integer;
    return 0;
}

kernel_spec spec_defaults_as_base(const kernel *chosen) {
    kernel_spec self = spec_defaults(chosen);
    spec_set_number(&self, &PARAMETER_NORMALIZE, false);
    return self;
}

const parameter *spec_base_parameter(const kernel_spec *self) {
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(self, i)); i++)
        if (each->type == TYPE_KERNEL) return each;
    return NULL;
}

bool spec_base(const kernel_spec *self, kernel_spec *base) {
    const parameter *declared = spec_base_parameter(self);
    if (!declared) return false;
    const base_spec *given = spec_value(self, declared)->base;
    if (!given && !declared->default_kernel) return false;
    *base = given ? given->spec : spec_defaults_as_base(declared->default_kernel);
    return true;
}

kernel_spec spec_innermost(const kernel_spec *self) {
    kernel_spec base;
    return spec_base(self, &base) ? spec_innermost(&base) : *self;
}

bool spec_set_base(kernel_spec *self, const kernel_spec *base) {
    base_spec *copy = malloc(sizeof *copy);
    if (!copy) return false;
    *copy = (base_spec){1, spec_copy(base)};
    parameter_value *value = spec_find(self, spec_base_parameter(self));
    release_base(value->base);
    value->base = copy;
    return true;
}

static uint64_t feature_digest(const kernel_spec *self) {
    uint64_t digest = hash_text(self->kernel->features_name, 0);
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(self, i)); i++) {
        if (each->effect > AFFECTS_DEPTH) continue;
        /* The integer overlays a number's bits. Fitted values never affect the features. */
        uint64_t bits = self->values[i].integer;
        if (each->type == TYPE_KERNEL) {
            /* Fits are kept under this key too, so bases that share features must differ here. */
            kernel_spec base;
            if (!spec_base(self, &base)) continue;
            bits = hash_text(base.kernel->name, feature_digest(&base));
        }
        digest = hash_mix(hash_text(each->name, digest) + bits);
    }
    return digest;
}

feature_key spec_feature_key(const kernel_spec *self) {
    enum { DIGITS = 16 };
    feature_key key = {""};
    const char *name = self->kernel->features_name;
    char *at = mempcpy(key.text, name, MIN(strlen(name), sizeof key.text - DIGITS - 2));
    *at++ = ' ';
    uint64_t digest = feature_digest(self);
    for (int digit = DIGITS; digit--;) *at++ = "0123456789abcdef"[digest >> 4 * digit & 15];
    return key;
}

bool feature_keys_equal(const feature_key *a, const feature_key *b) {
    return !strcmp(a->text, b->text);
}
