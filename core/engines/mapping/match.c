#include "core/engines/mapping/match.h"

#include "core/assign/refine.h"

enum {
    SUBTILE_SIDE = 64,        /* a tile is unpacked this many rows and columns at a time */
    QUEUE_LENGTH = 256,       /* pairs that wait to be matched together */
    WIDTH_CLASSES = 40,       /* graphs are sorted by their size in eights, up to this many */
    LARGE_VERTICES = 200,     /* from here a level is worth a thread of its own */
    DERIVED_BYTES = 32 << 20, /* about what a subtile's derived points may take */
};

typedef struct {
    span features;
    uint32_t vertex_count, position;
    bool is_column;
} member;

/* Some rows and columns of a tile. On the diagonal of a triangle, the rows serve as both. */
typedef struct {
    const mapping_model *model;
    double *distances;
    size_t column_count; /* of the whole tile */
    work_context *context;
    bool diagonal;
    uint32_t count;
    member members[2 * SUBTILE_SIDE]; /* narrowest first */
} subtile;

/* What one thread needs to match a subtile, a level at a time. */
typedef struct {
    const subtile *part;
    point_space space;
    arena unpacked, scratch;
    point_set sets[2 * SUBTILE_SIDE];
    size_t queued;
    set_pair queue[QUEUE_LENGTH];
} level_run;

static bool drain(level_run *run, failure *why) {
    size_t count = run->queued;
    run->queued = 0;
    return context_continue(run->part->context, why) &&
           run->space.cost->match_dense[simd_chosen()](&run->space, run->queue, count,
                                                       &run->scratch, why);
}

static bool match_pair(level_run *run, uint32_t a, uint32_t b, double *distance, failure *why) {
    if (follows_from_histograms(&run->space, &run->sets[a], &run->sets[b])) {
        *distance =
            run->space.cost->histogram_distance(&run->sets[a].histogram, &run->sets[b].histogram);
        return true;
    }
    set_pair pair = set_pair_of(&run->sets[a], &run->sets[b], distance);
    if (pair.rows->fingerprint == pair.columns->fingerprint) {
        *distance = 0;
        return true;
    }
    if (!set_pair_is_dense(&pair))
        return set_pair_match_precisely(&run->space, &pair, NULL, NULL, &run->scratch, why);
    run->queue[run->queued++] = pair;
    return run->queued < QUEUE_LENGTH || drain(run, why);
}

/* Where the level's distance between two members goes. They are of different sides, if there are
 * two. */
static double *distance_between(const level_run *run, uint32_t a, uint32_t b) {
    const subtile *part = run->part;
    size_t own = part->members[a].position, other = part->members[b].position;
    bool is_column = part->diagonal ? own > other : part->members[a].is_column;
    size_t cell = is_column ? other * part->column_count + own : own * part->column_count + other;
    return part->distances + cell * part->model->level_count + run->space.level;
}

/* Equal points on other axes would be rounded in another order. */
static bool interchangeable(const point_set *a, const point_set *b) {
    const label_histogram *left = &a->histogram, *right = &b->histogram;
    return a->fingerprint == b->fingerprint && left->label_count == right->label_count &&
           !memcmp(left->codes, right->codes, left->label_count * sizeof *left->codes);
}

/* Related molecules often differ only at the higher levels. So each member gets as its original an
 * earlier one of its side with the same points, or else itself. As the hash table keeps one member
 * a slot, a few repeats go unnoticed, which only costs time. */
static void find_originals(const level_run *run, uint8_t *originals) {
    enum { SLOTS = 256 };
    uint8_t latest[2][SLOTS] = {{0}}; /* by side: a member's number plus 1 */
    for (uint32_t i = 0; i < run->part->count; i++) {
        originals[i] = i;
        if (!space_has_table(&run->space)) continue;
        uint8_t *slot = &latest[run->part->members[i].is_column][run->sets[i].fingerprint % SLOTS];
        if (*slot && interchangeable(&run->sets[*slot - 1], &run->sets[i]))
            originals[i] = *slot - 1;
        else
            *slot = i + 1;
    }
}

static void copy_from_originals(const level_run *run, const uint8_t *originals) {
    const subtile *part = run->part;
    uint8_t sides[2][SUBTILE_SIDE] = {{0}}, counts[2] = {0};
    for (uint32_t i = 0; i < part->count; i++)
        sides[part->members[i].is_column][counts[part->members[i].is_column]++] = i;
    for (uint32_t i = 0; i < part->count; i++) {
        bool other_side = !part->diagonal && !part->members[i].is_column;
        for (uint32_t k = 0; originals[i] != i && k < counts[other_side]; k++) {
            uint32_t other = sides[other_side][k];
            *distance_between(run, i, other) =
                *distance_between(run, originals[i], originals[other]);
        }
    }
}

/* Pairs each original with the narrower ones before it, so that problems of one width follow each
 * other and can be solved as a batch. */
static bool match_pairs(level_run *run, failure *why) {
    const subtile *part = run->part;
    uint8_t originals[2 * SUBTILE_SIDE], met[2][SUBTILE_SIDE] = {{0}};
    uint32_t met_count[2] = {0};
    find_originals(run, originals);
    for (uint32_t i = 0; i < part->count; i++) {
        if (originals[i] != i) continue;
        bool side = part->members[i].is_column, other_side = !part->diagonal && !side;
        met[side][met_count[side]++] = i;
        for (uint32_t k = 0; k < met_count[other_side]; k++) {
            uint32_t other = met[other_side][k];
            if (!match_pair(run, other, i, distance_between(run, i, other), why)) return false;
        }
    }
    if (!drain(run, why)) return false;
    if (met_count[0] + met_count[1] < part->count) copy_from_originals(run, originals);
    return true;
}

static void lay_out_sets(level_run *run) {
    uint32_t table = run->space.level - run->space.cost->first_table_level;
    for (uint32_t i = 0; i < run->part->count; i++)
        point_set_lay_out(&run->sets[i], &run->space, run->part->members[i].features, table,
                          &run->unpacked);
}

static bool unpack(level_run *run, failure *why) {
    const subtile *part = run->part;
    if (!space_has_table(&run->space)) {
        for (uint32_t i = 0; i < part->count; i++)
            run->sets[i].histogram = label_histogram_of(part->members[i].features);
        return true;
    }
    ARENA_LAY_OUT(&run->unpacked, lay_out_sets(run), why);
    for (uint32_t i = 0; i < part->count; i++) {
        if (part->members[i].vertex_count >= LARGE_VERTICES &&
            !context_continue(part->context, why))
            return false;
        point_set_fill(&run->sets[i], &run->space);
    }
    return true;
}

static void open_run(level_run *run, const subtile *part) {
    run->part = part;
    run->unpacked = (arena){.context = part->context};
    run->scratch = (arena){.context = part->context, .borrows = true};
    run->queued = 0;
}

static void close_run(level_run *run) {
    arena_free(&run->unpacked);
    arena_free(&run->scratch);
}

static bool match_level(level_run *run, uint32_t level, failure *why) {
    run->space = mapping_space(run->part->model, level);
    bool ok = unpack(run, why) && match_pairs(run, why);
    if (run->scratch.claimed) arena_free(&run->scratch);
    return ok;
}

/* The highest level takes longest, so it starts first. */
static bool match_level_apart(void *closure, size_t task, failure *why) {
    const subtile *part = closure;
    level_run run;
    open_run(&run, part);
    bool ok = match_level(&run, part->model->level_count - 1 - task, why);
    close_run(&run);
    return ok;
}

static uint32_t width_class(const member *each) {
    return MIN(howmany(each->vertex_count, 8), WIDTH_CLASSES - 1);
}

/* A counting sort: qsort would take a tenth of the time of a row of small graphs. */
static void sort_members(subtile *part) {
    member unsorted[2 * SUBTILE_SIDE];
    uint8_t starts[WIDTH_CLASSES + 1] = {0};
    memcpy(unsorted, part->members, part->count * sizeof *unsorted);
    for (uint32_t i = 0; i < part->count; i++) starts[width_class(&unsorted[i]) + 1]++;
    for (uint32_t width = 1; width < WIDTH_CLASSES; width++) starts[width] += starts[width - 1];
    for (uint32_t i = 0; i < part->count; i++)
        part->members[starts[width_class(&unsorted[i])]++] = unsorted[i];
}

static bool match_levels(subtile *part, level_run *run, size_t largest, failure *why) {
    uint32_t levels = part->model->level_count;
    if (largest >= LARGE_VERTICES)
        return pool_run(part->context->pool, levels, match_level_apart, part, why);
    for (uint32_t level = 0; level < levels; level++)
        if (!match_level(run, level, why)) return false;
    return true;
}

static bool derive_and_match(subtile *part, level_run *run, size_t largest, failure *why) {
    buffer derived[2 * SUBTILE_SIDE] = {0};
    growing_claim claim = {part->context};
    bool ok = true;
    for (uint32_t i = 0; ok && i < part->count; i++) {
        span *features = &part->members[i].features;
        ok = part->model->cost->derive(part->model, *features, &derived[i], part->context, why) &&
             (!derived[i].failed || failure_no_memory(why)) &&
             claim_grow(&claim, derived[i].capacity, why);
        *features = buffer_span(&derived[i]);
    }
    ok = ok && match_levels(part, run, largest, why);
    for (uint32_t i = 0; i < part->count; i++) buffer_free(&derived[i]);
    claim_release(&claim);
    return ok;
}

static bool match_subtile(subtile *part, level_run *run, failure *why) {
    sort_members(part);
    size_t largest = 0;
    for (uint32_t i = 0; i < part->count; i++)
        largest = MAX(largest, part->members[i].vertex_count);
    if (largest > REFINE_MAX_COLUMNS)
        return failure_set(why, FAILURE_LIMIT, "assignment_limit",
                           "A graph has %zu vertices, and no matching can have more than %d. Use a "
                           "histogram kernel such as wl.",
                           largest, REFINE_MAX_COLUMNS);
    return (part->model->cost->derive ? derive_and_match : match_levels)(part, run, largest, why);
}

static void add_members(subtile *part, block_slice graphs, uint32_t first, uint32_t side,
                        bool is_column) {
    for (uint32_t i = first; i < MIN(first + side, graphs.count); i++) {
        span each = slice_features(graphs, i);
        part->members[part->count++] =
            (member){each, label_histogram_of(each).vertex_count, i, is_column};
    }
}

/* Derived points are held for a whole subtile, so graphs with many coordinates get a small one. */
static uint32_t subtile_side(const mapping_model *model, const tile *pairs) {
    if (!model->cost->derive) return SUBTILE_SIDE;
    size_t coordinates = 0, count = pairs->rows.count + pairs->columns.count;
    for (size_t i = 0; i < count; i++) {
        label_histogram histogram = label_histogram_of(
            i < pairs->rows.count ? slice_features(pairs->rows, i)
                                  : slice_features(pairs->columns, i - pairs->rows.count));
        coordinates += (size_t)histogram.vertex_count * histogram.label_count;
    }
    size_t bytes = coordinates * sizeof(double) * (model->level_count + 2);
    return MIN(MAX(DERIVED_BYTES * count / (2 * bytes + 1), 2), SUBTILE_SIDE);
}

bool mapping_match(const mapping_model *model, const tile *pairs, double *distances,
                   work_context *context, failure *why) {
    subtile part;
    part.model = model;
    part.column_count = pairs->columns.count;
    part.distances = distances;
    part.context = context;
    level_run run;
    open_run(&run, &part);
    uint32_t side = subtile_side(model, pairs);
    bool ok = true;
    for (uint32_t r = 0; r < pairs->rows.count; r += side) {
        for (uint32_t c = pairs->upper_only ? r : 0; ok && c < pairs->columns.count; c += side) {
            part.diagonal = pairs->upper_only && c == r;
            part.count = 0;
            add_members(&part, pairs->rows, r, side, false);
            if (!part.diagonal) add_members(&part, pairs->columns, c, side, true);
            ok = match_subtile(&part, &run, why);
        }
    }
    close_run(&run);
    return ok;
}
