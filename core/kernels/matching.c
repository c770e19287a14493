#include "core/kernels/matching.h"

#include <math.h>

#include "core/assign/refine.h"
#include "core/kernels/cloud.h"

enum {
    BLOCK_SIDE = 64,      /* a tile is unpacked this many rows and columns at a time */
    QUEUE_LENGTH = 256,   /* pairs that wait to be matched together */
    WIDTH_CLASSES = 40,   /* graphs are sorted by their size in eights, up to this many */
    LARGE_VERTICES = 200, /* from here a level is worth a thread of its own */
};

typedef struct {
    const blob *features;
    uint32_t vertex_count, position;
    bool is_column;
} member;

/* Some rows and columns of a tile. On the diagonal of a triangle, the rows serve as both. */
typedef struct {
    const kernel_spec *spec;
    const tile *pairs;
    double *distances;
    work_context *context;
    bool stars, diagonal;
    uint32_t count;
    member members[2 * BLOCK_SIDE]; /* narrowest first */
} tile_block;

/* What one thread needs to match a block, a level at a time. */
typedef struct {
    const tile_block *block;
    cloud_space space;
    arena unpacked, scratch;
    cloud clouds[2 * BLOCK_SIDE];
    size_t queued;
    cloud_pair queue[QUEUE_LENGTH];
} level_run;

/* Level 0 needs no solver: labels in common cost nothing, the others √2, and a dummy 1. */
static double label_distance(const label_census *a, const label_census *b) {
    uint32_t smaller = MIN(a->vertex_count, b->vertex_count);
    return M_SQRT2 * (smaller - census_shared(a, b)) +
           (MAX(a->vertex_count, b->vertex_count) - smaller);
}

static bool drain(level_run *run, failure *why) {
    size_t count = run->queued;
    run->queued = 0;
    return context_continue(run->block->context, why) &&
           SIMD_CHOSEN(cloud_match_quickly)(&run->space, run->queue, count, &run->scratch, why);
}

static bool match_pair(level_run *run, uint32_t a, uint32_t b, double *distance, failure *why) {
    if (!run->space.stars && run->space.level == 0) {
        *distance = label_distance(&run->clouds[a].census, &run->clouds[b].census);
        return true;
    }
    cloud_pair pair = cloud_pair_of(&run->clouds[a], &run->clouds[b], distance);
    if (pair.rows->fingerprint == pair.columns->fingerprint) {
        *distance = 0;
        return true;
    }
    if (!cloud_pair_is_dense(&pair))
        return cloud_match_precisely(&run->space, &pair, &run->scratch, why);
    run->queue[run->queued++] = pair;
    return run->queued < QUEUE_LENGTH || drain(run, why);
}

/* Meets each graph with the narrower ones, so that problems of one width follow each other. */
static bool match_pairs(level_run *run, failure *why) {
    const tile_block *block = run->block;
    size_t levels = kernel_levels(block->spec), columns = block->pairs->column_count;
    uint32_t met[2][BLOCK_SIDE] = {{0}}, met_count[2] = {0};
    for (uint32_t i = 0; i < block->count; i++) {
        const member *larger = &block->members[i];
        bool side = larger->is_column, other_side = !block->diagonal && !side;
        met[side][met_count[side]++] = i;
        for (uint32_t k = 0; k < met_count[other_side]; k++) {
            uint32_t own = larger->position, other = block->members[met[other_side][k]].position;
            bool is_column = block->diagonal ? own > other : side;
            size_t cell = is_column ? other * columns + own : own * columns + other;
            double *distance = block->distances + cell * levels + run->space.level;
            if (!match_pair(run, met[other_side][k], i, distance, why)) return false;
        }
    }
    return drain(run, why);
}

static void lay_out_clouds(level_run *run) {
    uint32_t table = run->space.stars ? 0 : run->space.level - 1;
    for (uint32_t i = 0; i < run->block->count; i++)
        cloud_lay_out(&run->clouds[i], &run->space, run->block->members[i].features, table,
                      &run->unpacked);
}

static bool unpack(level_run *run, failure *why) {
    const tile_block *block = run->block;
    if (!run->space.stars && run->space.level == 0) {
        for (uint32_t i = 0; i < block->count; i++)
            run->clouds[i].census = census_of(block->members[i].features);
        return true;
    }
    ARENA_LAY_OUT(&run->unpacked, lay_out_clouds(run), why);
    for (uint32_t i = 0; i < block->count; i++) {
        if (block->members[i].vertex_count >= LARGE_VERTICES &&
            !context_continue(block->context, why))
            return false;
        cloud_fill(&run->clouds[i], &run->space);
    }
    return true;
}

static void open_run(level_run *run, const tile_block *block) {
    run->block = block;
    run->unpacked = (arena){.context = block->context};
    run->scratch = (arena){.context = block->context, .borrows = true};
    run->queued = 0;
}

static void close_run(level_run *run) {
    arena_free(&run->unpacked);
    arena_free(&run->scratch);
}

static bool match_level(level_run *run, uint32_t level, failure *why) {
    run->space = (cloud_space){run->block->stars, level, run->block->spec->standardizer};
    bool ok = unpack(run, why) && match_pairs(run, why);
    if (run->scratch.claimed) arena_free(&run->scratch);
    return ok;
}

/* The highest level takes longest, so it starts first. */
static bool match_level_apart(void *closure, size_t task, failure *why) {
    const tile_block *block = closure;
    level_run run;
    open_run(&run, block);
    bool ok = match_level(&run, kernel_levels(block->spec) - 1 - task, why);
    close_run(&run);
    return ok;
}

static uint32_t width_class(const member *each) {
    return MIN(howmany(each->vertex_count, 8), WIDTH_CLASSES - 1);
}

/* By counting: qsort would take a tenth of the time of a row of small graphs. */
static void sort_members(tile_block *block) {
    member unsorted[2 * BLOCK_SIDE];
    uint8_t starts[WIDTH_CLASSES + 1] = {0};
    memcpy(unsorted, block->members, block->count * sizeof *unsorted);
    for (uint32_t i = 0; i < block->count; i++) starts[width_class(&unsorted[i]) + 1]++;
    for (uint32_t width = 1; width < WIDTH_CLASSES; width++) starts[width] += starts[width - 1];
    for (uint32_t i = 0; i < block->count; i++)
        block->members[starts[width_class(&unsorted[i])]++] = unsorted[i];
}

static bool match_block(tile_block *block, level_run *run, failure *why) {
    sort_members(block);
    size_t largest = 0;
    for (uint32_t i = 0; i < block->count; i++)
        largest = MAX(largest, block->members[i].vertex_count);
    if (largest > REFINE_MAX_COLUMNS)
        return failure_set(why, FAILURE_LIMIT, "assignment_limit",
                           "A graph has %zu vertices, and no matching can have more than %d. Use a "
                           "histogram kernel such as wl.",
                           largest, REFINE_MAX_COLUMNS);
    uint32_t levels = kernel_levels(block->spec);
    if (largest >= LARGE_VERTICES)
        return pool_run(block->context->pool, levels, match_level_apart, block, why);
    for (uint32_t level = 0; level < levels; level++)
        if (!match_level(run, level, why)) return false;
    return true;
}

static void add_members(tile_block *block, const blob *const *features, uint32_t first,
                        uint32_t count, bool is_column) {
    for (uint32_t i = first; i < MIN(first + BLOCK_SIDE, count); i++)
        block->members[block->count++] =
            (member){features[i], census_of(features[i]).vertex_count, i, is_column};
}

static bool match_tile(bool stars, const kernel_spec *spec, const tile *pairs, double *distances,
                       work_context *context, failure *why) {
    tile_block block;
    block.spec = spec;
    block.pairs = pairs;
    block.distances = distances;
    block.context = context;
    block.stars = stars;
    level_run run;
    open_run(&run, &block);
    bool ok = true;
    for (uint32_t r = 0; r < pairs->row_count; r += BLOCK_SIDE) {
        for (uint32_t c = pairs->upper_only ? r : 0; ok && c < pairs->column_count;
             c += BLOCK_SIDE) {
            block.diagonal = pairs->upper_only && c == r;
            block.count = 0;
            add_members(&block, pairs->rows, r, pairs->row_count, false);
            if (!block.diagonal) add_members(&block, pairs->columns, c, pairs->column_count, true);
            ok = match_block(&block, &run, why);
        }
    }
    close_run(&run);
    return ok;
}

bool stars_match(const kernel_spec *spec, const tile *pairs, double *distances,
                 work_context *context, failure *why) {
    return match_tile(true, spec, pairs, distances, context, why);
}

bool vectors_match(const kernel_spec *spec, const tile *pairs, double *distances,
                   work_context *context, failure *why) {
    return match_tile(false, spec, pairs, distances, context, why);
}
