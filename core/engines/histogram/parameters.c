#include "core/engines/histogram/parameters.h"

/* The first choice is the measure in the kernel's definition, and the rest follow the enum. */
const parameter PARAMETER_SIMILARITY = {
    .name = "similarity",
    .summary = "How counts are compared: in the kernel's own way, by the sum of their products, by "
               "the sum of their minima, or by that over the sum of their maxima.",
    .type = TYPE_CHOICE,
    .effect = AFFECTS_DISTANCES,
    .choices = (const char *const[]){"own", [1 + SIMILARITY_DOT_PRODUCT] = "dot",
                                     [1 + SIMILARITY_INTERSECTION] = "intersection",
                                     [1 + SIMILARITY_MINMAX] = "minmax", NULL},
};

const parameter PARAMETER_RARITY = {RARITY_PARAMETER};

const parameter PARAMETER_RARITY_WEIGHTS = {
    .name = "calibration",
    .summary = "The rarity weights of an earlier reply, or their id. Left out, the corpus's.",
    .type = TYPE_CALIBRATION,
    .effect = AFFECTS_DISTANCES,
    .calibration_type = &RARITY_TYPE,
    .only_with = "rarity",
};

similarity similarity_of(const kernel_spec *spec) {
    kernel_spec base; /* a framework's histograms are compared as its base's are */
    if (spec_base(spec, &base))
        return (similarity){similarity_of(&base).measure, spec_integer(spec, &PARAMETER_NORMALIZE)};
    int64_t choice = spec_integer(spec, &PARAMETER_SIMILARITY);
    similarity_measure measure =
        choice ? (similarity_measure)(choice - 1) : histogram_definition_of(spec)->measure;
    bool is_ratio = measure == SIMILARITY_MINMAX || measure == SIMILARITY_TANIMOTO;
    return (similarity){measure, is_ratio || spec_integer(spec, &PARAMETER_NORMALIZE),
                        (const rarity *)spec_value(spec, &PARAMETER_RARITY_WEIGHTS)->fitted};
}

bool similarity_has_rarity(const kernel_spec *spec) {
    const parameter *each;
    for (size_t i = 0; (each = spec_parameter(spec, i)); i++)
        if (each == &PARAMETER_RARITY_WEIGHTS) return spec_applies(spec, each);
    return false;
}
