#include "server/api/search_space.h"

#include <math.h>

#include "core/learn/sample.h"
#include "server/json/grid.h"
#include "server/json/kernel.h"
#include "server/json/parameter.h"
#include "server/json/parse.h"

/* The space owns the base kernels of its grids. */
static grid *add_grid(search_space *space, const kernel_spec *base) {
    kernel_spec own = spec_copy(base);
    grid_init(&space->grids[space->count], &own);
    return &space->grids[space->count++];
}

void search_space_release(search_space *space) {
    while (space->count) spec_release(&space->grids[--space->count].base);
}

/* ---- Kernels that the request names ---- */

/* Turns the pointer /kernel/h into /kernel/INDEX/h. */
static bool failure_in_list(failure *why, size_t index) {
    size_t length = strlen("/kernel");
    if (strncmp(why->pointer, "/kernel", length) != 0) return false;
    memmove(why->pointer, why->pointer + length, strlen(why->pointer + length) + 1);
    failure_prepend_index(why, index);
    return failure_under_key(why, "kernel");
}

/* Only a calibration that the request names is taken from the corpus. */
static bool read_list(query *asked, const http_request *request, const json_t *list,
                      search_space *space, failure *why) {
    if (!json_array_size(list) || json_array_size(list) > MOST_GRIDS) {
        failure_record(why, FAILURE_INVALID, "invalid_value",
                       "The list has %zu kernels. Give from 1 to %d.", json_array_size(list),
                       MOST_GRIDS);
        return failure_under_key(why, "kernel");
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        spec_release(&asked->kernel.spec);
        if (!request_kernel(request, json_array_get(list, i), asked->view.corpus, &asked->kernel,
                            asked->context, why) ||
            !resolve_check_named(&asked->kernel, why))
            return failure_in_list(why, i);
        add_grid(space, &asked->kernel.spec);
    }
    return true;
}

bool search_space_read_kernels(query *asked, const http_request *request, search_space *space,
                               failure *why) {
    const json_t *given = read_member(asked->body, "kernel");
    if (json_is_array(given))
        return read_list(asked, request, given, space, why) && query_read(asked, request, why);
    if (!query_read(asked, request, why) || !resolve_check_named(&asked->kernel, why)) return false;
    if (given ? !json_is_auto(given) : !asked->view.state.automatic)
        add_grid(space, &asked->kernel.spec);
    return true;
}

static bool accepts_all(const query *asked, const evaluation_plan *plan, const kernel_spec *spec,
                        failure *why) {
    for (size_t i = 0; i < plan->truth.count; i++)
        if (!kernel_accepts(spec, plan->graphs[i], &asked->service->kernel_limits, why))
            return false;
    return true;
}

/* A parameter about some part of a graph is searched by default only if a graph has that part, and
 * the kernel accepts all of them under each of its values. */
static bool is_worth_searching(const query *asked, const evaluation_plan *plan, kernel_spec spec,
                               const parameter *declared) {
    if (!declared->graph_part) return true;
    bool worth = asked->graph_flags & declared->graph_part;
    for (size_t i = 0; worth && i < declared->fine_grid.count; i++) {
        spec_set_number(&spec, declared, declared->fine_grid.values[i]);
        worth = accepts_all(asked, plan, &spec, &(failure){0});
    }
    return worth;
}

static void search_what_is_open(const query *asked, evaluation_plan *plan) {
    const json_t *given = read_member(asked->body, "kernel");
    for (size_t g = 0; g < plan->space.count; g++) {
        grid *space = &plan->space.grids[g];
        const json_t *written = json_is_array(given) ? json_array_get(given, g) : given;
        for (axis *each = space->axes; each < grid_penalties(space); each++)
            if (axis_is_open(space, each, written) &&
                is_worth_searching(asked, plan, space->base, each->parameter))
                grid_fill_axis(space, each, true, plan->truth.count);
    }
}

/* ---- Where it names none ---- */

/* What is so of the graphs. */
enum {
    WHOLE_MATRIX_FITS = 1,
    WITH_NUMBERS = 2,
    WITHOUT_NUMBERS = 4,
    WITH_LABELS = 8,
    WITHOUT_LABELS = 16
};

/* Of each kernel, the first row that suits the graphs is searched. docs/learning.md has the
 * reasons. */
static const struct default_search {
    unsigned needs;
    double most_milliseconds; /* for one row of the matrix, or 0 for no limit */
    const char *kernel, *grid;
} DEFAULTS[] = {
    {WHOLE_MATRIX_FITS | WITHOUT_LABELS, 0,
     "{\"name\": \"core\", \"base\": {\"name\": \"wl-oa\", \"h\": 1, \"rarity\": true, "
     "\"similarity\": \"minmax\"}}",
     "{}"},
    {WHOLE_MATRIX_FITS | WITH_LABELS, 0, "{\"name\": \"nspd\", \"rarity\": false}",
     "{\"distance\": [2, 6]}"},
    {WITH_LABELS, 0, "{\"name\": \"nspd\", \"rarity\": false, \"similarity\": \"intersection\"}",
     "{\"distance\": [2, 6]}"},
    {WITHOUT_LABELS, 0, "{\"name\": \"wl-oa\", \"rarity\": true}", "{\"h\": [1, 2, 3]}"},
    {0, 0, "{\"name\": \"wl-oa\"}", "{\"h\": [1, 2, 3, 5, 7]}"},
    {WHOLE_MATRIX_FITS | WITHOUT_NUMBERS, 2.5, "{\"name\": \"mdkv\", \"form\": \"laplacian\"}",
     "{\"h\": [1, 3], \"sigma_scale\": [1, 4]}"},
    {WHOLE_MATRIX_FITS | WITHOUT_NUMBERS, 10,
     "{\"name\": \"mdkv\", \"form\": \"laplacian\", \"h\": 1}", "{\"sigma_scale\": [1, 4]}"},
    {WITH_NUMBERS, 0, "{\"name\": \"mdka\"}", "{\"h\": [0, 1, 3], \"sigma_scale\": [1, 4]}"},
};

typedef struct {
    unsigned traits;
    double vertices; /* the root mean square, since a matching's time is at least quadratic */
} graph_summary;

static bool summarize(const query *asked, const evaluation_plan *plan, graph_summary *self,
                      failure *why) {
    size_t count = plan->truth.count;
    bool has_labels = asked->graph_flags & (GRAPH_HAS_EDGE_LABELS | GRAPH_HAS_MEASUREMENTS);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += pow(plan->graphs[i]->vertex_count, 2);
        if (has_labels) continue;
        graph_contents contents;
        if (!graph_unpack(plan->graphs[i], &contents, why)) return false;
        has_labels = contents.label_count > 1;
        graph_contents_free(&contents);
    }
    /* The automatic kernel is a mapping distance exactly where it is mdka. */
    bool with_numbers = operations_of(&asked->kernel.spec)->combine_levels;
    *self = (graph_summary){(whole_matrix_fits(count, asked->context) ? WHOLE_MATRIX_FITS : 0) |
                                (with_numbers ? WITH_NUMBERS : WITHOUT_NUMBERS) |
                                (has_labels ? WITH_LABELS : WITHOUT_LABELS),
                            sqrt(squares / count)};
    return true;
}

static bool suits(const struct default_search *row, const kernel_spec *spec, graph_summary graphs,
                  const evaluation_plan *plan) {
    const search_space *space = &plan->space;
    if (space->count && space->grids[space->count - 1].base.kernel == spec->kernel) return false;
    double milliseconds =
        plan->truth.count * kernel_pair_cost(spec, graphs.vertices, graphs.vertices) / 1e6;
    return !(row->needs & ~graphs.traits) &&
           (row->most_milliseconds == 0 || milliseconds <= row->most_milliseconds);
}

static json_t *parse_constant(const char *text, const query *asked, failure *why) {
    return parse_json((span){text, strlen(text)}, asked->context, &(size_t){0}, why);
}

/* A request's grid that lists more than C takes the place of the default one, and leaves only the
 * kernels that take all of its keys. */
static bool add_default(const query *asked, evaluation_plan *plan, const struct default_search *row,
                        graph_summary graphs, failure *why) {
    const json_t *own_grid = read_member(asked->body, "grid");
    bool replaced = json_object_size(own_grid) > !!json_object_get(own_grid, PARAMETER_C.name);
    json_t *written = parse_constant(row->kernel, asked, why);
    json_t *axes = written ? parse_constant(row->grid, asked, why) : NULL;
    kernel_spec spec = {0};
    bool read = axes && read_kernel(written, false, &spec, why);
    if (read && suits(row, &spec, graphs, plan) && accepts_all(asked, plan, &spec, &(failure){0})) {
        grid *added = add_grid(&plan->space, &spec);
        if (!replaced)
            read = read_axes(axes, added, why);
        else if (!grid_takes(added, own_grid))
            spec_release(&plan->space.grids[--plan->space.count].base);
    }
    spec_release(&spec);
    json_decref(axes);
    json_decref(written);
    return read;
}

static bool add_defaults(const query *asked, evaluation_plan *plan, failure *why) {
    graph_summary graphs;
    if (!summarize(asked, plan, &graphs, why)) return false;
    for (size_t i = 0; i < COUNT_OF(DEFAULTS); i++)
        if (!add_default(asked, plan, &DEFAULTS[i], graphs, why)) return false;
    if (!plan->space.count) add_grid(&plan->space, &asked->kernel.spec);
    return true;
}

/* ---- Either way ---- */

/* Weights multiply a rare class's C many times over, so the values start lower. LIBLINEAR's squared
 * loss needs a lower C too, and slows down at a high one. */
static void fill_penalties(const query *asked, const evaluation_plan *plan, grid *space) {
    axis *penalties = &space->axes[space->axis_count - 1];
    if (penalties->count) return;
    grid_fill_axis(space, penalties, true, plan->truth.count);
    bool is_linear = !whole_matrix_fits(plan->truth.count, asked->context);
    if (plan->weighted || is_linear) axis_add(penalties, penalties->values[0] / 10);
    if (is_linear) penalties->count -= 1 + plan->weighted;
}

static bool fill_grid(const query *asked, const evaluation_plan *plan, grid *space, failure *why) {
    fill_penalties(asked, plan, space);
    for (axis *each = space->axes; each < grid_penalties(space); each++)
        grid_fill_axis(space, each, false, plan->truth.count);
    for (size_t variant = 0; variant < grid_variants(space); variant++) {
        kernel_spec spec = grid_variant_kernel(space, variant);
        if (!accepts_all(asked, plan, &spec, why)) return false;
    }
    return true;
}

bool search_space_complete(const query *asked, evaluation_plan *plan, failure *why) {
    const json_t *own_grid = read_member(asked->body, "grid");
    bool is_named = plan->space.count;
    if (!is_named && !add_defaults(asked, plan, why)) return false;
    if (!read_grid(own_grid, &plan->space, why)) return failure_under_key(why, "grid");
    if (is_named && !json_object_size(own_grid)) search_what_is_open(asked, plan);
    for (size_t g = 0; g < plan->space.count; g++)
        if (!fill_grid(asked, plan, &plan->space.grids[g], why)) return false;
    return true;
}
