/* A spec is a kernel with a value for each of its parameters.
 *
 * It is passed by value, but may hold references to calibrations and to base kernels. So a copy
 * that outlives its source comes from spec_copy, and goes to spec_release. */
#pragma once

#include "core/interface/parameter.h"

typedef struct kernel kernel;

enum { MAX_PARAMETERS = 12 };

/* A spec that is the value of another's parameter. Immutable. */
typedef struct base_spec base_spec;

typedef union {
    int64_t integer; /* also a boolean, and the position of a choice */
    double number;
    double scale[MAX_LEVELS]; /* all 0 until it is given or fitted */
    struct {
        const calibration *fitted; /* NULL until it is given or fitted */
        uint64_t wanted_id;        /* the id by which the request named it, or 0 */
    };
    const base_spec *base; /* NULL stands for the parameter's default kernel */
} parameter_value;

struct kernel_spec {
    const kernel *kernel;
    parameter_value values[MAX_PARAMETERS]; /* in the order of the kernel's parameters */
};

kernel_spec spec_defaults(const kernel *chosen);
kernel_spec spec_copy(const kernel_spec *self);

/* Accepts a spec that is {0}, and leaves it so. */
void spec_release(kernel_spec *self);

/* for (size_t i = 0; (each = spec_parameter(spec, i)); i++). NULL after the last. */
const parameter *spec_parameter(const kernel_spec *self, size_t position);

/* All zeros if the kernel does not take that parameter. This searches, so call it once a tile and
 * not once a pair. */
const parameter_value *spec_value(const kernel_spec *self, const parameter *wanted);

/* The same for writing. NULL if the kernel does not take it. */
parameter_value *spec_find(kernel_spec *self, const parameter *wanted);

static inline int64_t spec_integer(const kernel_spec *self, const parameter *wanted) {
    return spec_value(self, wanted)->integer;
}

/* False while the boolean that the parameter is `only_with` is false. */
bool spec_applies(const kernel_spec *self, const parameter *declared);

/* Booleans, integers, numbers and choices, as a grid lists them. Setting a scale gives every level
 * that number. A parameter that the kernel does not take is left alone. */
double spec_number(const kernel_spec *self, const parameter *wanted);
void spec_set_number(kernel_spec *self, const parameter *wanted, double number);

/* The value of the parameter that AFFECTS_DEPTH, or 0 if there is none. */
uint32_t spec_depth(const kernel_spec *self);
static inline uint32_t spec_levels(const kernel_spec *self) { return spec_depth(self) + 1; }

/* The defaults of a kernel that is another's base. It is the framework's sum that is normalized. */
kernel_spec spec_defaults_as_base(const kernel *chosen);

/* The kernel's TYPE_KERNEL parameter, or NULL. */
const parameter *spec_base_parameter(const kernel_spec *self);

/* False if there is no base kernel. Otherwise `base` borrows from `self`. */
bool spec_base(const kernel_spec *self, kernel_spec *base);

/* The kernel inside all frameworks, which may be `self`. It borrows from `self`. */
kernel_spec spec_innermost(const kernel_spec *self);

/* Makes a copy of `base` the base kernel, which must suit the spec's descriptor. False when memory
 * runs out. */
bool spec_set_base(kernel_spec *self, const kernel_spec *base);

/* Two specs have the same features exactly when they have the same key. */
typedef struct {
    char text[64];
} feature_key;

feature_key spec_feature_key(const kernel_spec *self);
bool feature_keys_equal(const feature_key *a, const feature_key *b);
