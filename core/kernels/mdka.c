/* MDKA: MDKV over labels, measurements and weights. */
#include "core/engines/mapping/costs/attributed.h"
#include "core/engines/mapping/operations.h"

/* Measurements tell vertices apart from the start, and each round of sums blurs them. So the
 * default is shallower than that of mdkv, and a grid tries level 0 alone. */
static const parameter DEPTH = {
    .name = "h",
    .summary = "How many rounds of relabeling.",
    .type = TYPE_INTEGER,
    .effect = AFFECTS_DEPTH,
    .default_value = 1,
    .maximum = MAX_DEPTH,
    .fine_grid = NUMBER_LIST(0, 1, 2, 3, 5),
    .coarse_grid = NUMBER_LIST(0, 1, 3),
};

const kernel KERNEL_MDKA = {
    .name = "mdka",
    .summary = "The same as mdkv, with the vertices' measurements and the edges' weights.",
    .features_name = "attributed-1",
    .parameters = {&DEPTH, &PARAMETER_LAPLACIAN_SIGMA, &PARAMETER_LAPLACIAN_FORM,
                   MAPPING_PARAMETERS, &PARAMETER_EDGE_WEIGHTS, &PARAMETER_NODE_ATTRIBUTES,
                   &PARAMETER_SCALER},
    MAPPING_KERNEL(ATTRIBUTED_OPERATIONS, &COST_ATTRIBUTED, &PARAMETER_LAPLACIAN_SIGMA,
                   &PARAMETER_LAPLACIAN_FORM),
};
