/* The method of ESCAPE (Pinar, Seshadhri and Vishal, 2017). First come each shape's copies, which
 * need not be induced. Most follow from the degrees and from the short cycles at each vertex and
 * edge, less the ways in which two of the shape's vertices could coincide. The induced counts then
 * follow from how many copies of each shape the denser ones hold.
 *
 * Arithmetic wraps around, so a factor such as degree - 2 may be "negative" where another is 0. */
#include "core/graph/graphlets.h"

#include <string.h>

#include "core/base/claim.h"
#include "core/graph/ranked.h"

/* The shapes of each size, by their number of edges. */
enum { PATH_3, TRIANGLE, SHAPES_OF_3 };
enum { PATH_4, CLAW, SQUARE, PAW, DIAMOND, CLIQUE_4, SHAPES_OF_4 };
/* clang-format off */
enum {
    PATH_5, FORK, STAR,
    BULL, TADPOLE, CRICKET, PENTAGON, BANNER,
    DART, BOWTIE, KITE, BIPARTITE, HOUSE,
    BOOK, LOLLIPOP, GEM, BROKEN_WHEEL,
    HATTED_CLIQUE, WHEEL,
    NEAR_CLIQUE,
    CLIQUE_5,
};
/* clang-format on */

/* How many copies of the row's shape there are in the column's. */
typedef uint8_t copies_in[MOST_GRAPHLETS];
static const copies_in COPIES_OF_3[] = {{1, 3}, {0, 1}};
static const copies_in COPIES_OF_4[] = {
    {1, 0, 4, 2, 6, 12}, {0, 1, 0, 1, 2, 4}, {0, 0, 1, 0, 1, 3},
    {0, 0, 0, 1, 4, 12}, {0, 0, 0, 0, 1, 6}, {0, 0, 0, 0, 0, 1},
};
static const copies_in COPIES_OF_5[] = {
    {1, 0, 0, 1, 2, 0, 5, 2, 2, 4, 4, 6, 7, 6, 6, 10, 14, 18, 24, 36, 60},
    {0, 1, 0, 2, 1, 2, 0, 2, 5, 4, 4, 6, 4, 12, 9, 10, 10, 20, 20, 36, 60},
    {0, 0, 1, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 2, 1, 1, 0, 2, 1, 3, 5},
    {0, 0, 0, 1, 0, 0, 0, 0, 2, 0, 2, 0, 1, 6, 6, 5, 4, 14, 12, 30, 60},
    {0, 0, 0, 0, 1, 0, 0, 0, 0, 4, 2, 0, 2, 0, 3, 6, 6, 12, 16, 30, 60},
    {0, 0, 0, 0, 0, 1, 0, 0, 2, 2, 0, 0, 0, 6, 3, 3, 0, 8, 4, 15, 30},
    {0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 2, 2, 4, 6, 12},
    {0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 1, 6, 2, 6, 3, 4, 8, 12, 16, 30, 60},
    {0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 6, 3, 2, 0, 10, 4, 24, 60},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 2, 2, 6, 15},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 3, 2, 2, 8, 8, 24, 60},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1, 1, 2, 4, 10},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 2, 4, 6, 12, 24, 60},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 3, 10},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 2, 0, 6, 20},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 4, 4, 18, 60},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 4, 9, 30},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 6, 30},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 3, 15},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 10},
    {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1},
};

static void keep_induced(uint64_t *counts, const copies_in *copies, size_t shapes) {
    for (size_t shape = shapes; shape--;)
        for (size_t denser = shape + 1; denser < shapes; denser++)
            counts[shape] -= copies[shape][denser] * counts[denser];
}

static uint64_t choose_2(uint64_t n) { return n * (n - 1) / 2; }
static uint64_t choose_3(uint64_t n) { return n * (n - 1) * (n - 2) / 6; }
static uint64_t choose_4(uint64_t n) { return choose_3(n) * (n - 3) / 4; }

/* The copies of the shapes of 3 and 4 vertices, but for the clique of 4. */
typedef struct {
    uint64_t of_3[SHAPES_OF_3], of_4[SHAPES_OF_4];
} small_shapes;

static small_shapes count_small_shapes(const ranked_graph *whole) {
    small_shapes found = {0};
    for (uint32_t v = 0; v < whole->vertex_count; v++) {
        uint64_t degree = ranked_degree(whole, v);
        found.of_3[PATH_3] += choose_2(degree);
        found.of_3[TRIANGLE] += whole->vertex_triangles[v];
        found.of_4[CLAW] += choose_3(degree);
        found.of_4[PAW] += whole->vertex_triangles[v] * (degree - 2);
    }
    for (uint32_t e = 0; e < whole->edge_count; e++) {
        uint64_t ends = whole->edges[e], triangles = whole->edge_triangles[e];
        found.of_4[PATH_4] +=
            (ranked_degree(whole, ends >> 32) - 1) * (ranked_degree(whole, ends) - 1) - triangles;
        found.of_4[SQUARE] += whole->edge_squares[e];
        found.of_4[DIAMOND] += choose_2(triangles);
    }
    found.of_3[TRIANGLE] /= 3;
    found.of_4[SQUARE] /= 4;
    return found;
}

/* ---- Cliques ---- */

/* The cliques of this size among the candidates. Row i has a bit for each of i's higher neighbours.
 * The words after the candidates are scratch, `words` of them for each smaller size. */
static uint64_t cliques_among(const uint64_t *rows, size_t words, size_t first_word,
                              uint64_t *candidates, uint32_t size) {
    uint64_t count = 0, *next = candidates + words;
    for (size_t word = first_word; word < words; word++)
        for (uint64_t bits = candidates[word]; bits; bits &= bits - 1) {
            const uint64_t *row = rows + (64 * word + __builtin_ctzll(bits)) * words;
            if (size == 2) {
                for (size_t i = word; i < words; i++)
                    count += __builtin_popcountll(candidates[i] & row[i]);
                continue;
            }
            for (size_t i = word; i < words; i++) next[i] = candidates[i] & row[i];
            count += cliques_among(rows, words, word, next, size - 1);
        }
    return count;
}

/* Each clique is found among the higher neighbours of its lowest vertex. Those have no smaller
 * degree, so there are at most about sqrt(2 * edges) of them, and their matrix of bits is small. */
static bool count_cliques(const ranked_graph *whole, uint32_t size, uint64_t *count,
                          work_context *context, failure *why) {
    for (uint32_t v = 0; v < whole->vertex_count; v++) {
        if (whole->vertex_triangles[v] < choose_2(size - 1)) continue;
        if (!context_continue(context, why)) return false;
        const uint32_t *above = whole->neighbours + whole->upper[v];
        size_t width = whole->first[v + 1] - whole->upper[v], words = howmany(width, 64);
        uint64_t *rows = ALLOCATE_ZEROED(uint64_t, (width + size) * words);
        if (!rows) return failure_no_memory(why);
        uint64_t *candidates = rows + width * words;
        for (size_t i = 0; i < width; i++) whole->marks[above[i]] = i + 1;
        for (size_t i = 0; i < width; i++) {
            candidates[i / 64] |= (uint64_t)1 << i % 64;
            for (uint32_t j = whole->upper[above[i]]; j < whole->first[above[i] + 1]; j++) {
                uint32_t column = whole->marks[whole->neighbours[j]];
                if (column--) rows[i * words + column / 64] |= (uint64_t)1 << column % 64;
            }
        }
        ranked_mark(whole, v, 0);
        *count += cliques_among(rows, words, 0, candidates, size - 1);
        free(rows);
    }
    return true;
}

/* ---- Shapes of five vertices ---- */

/* The shapes that are a vertex's or an edge's own neighbours, triangles and squares, put together.
 */
static void count_by_formulas(const ranked_graph *whole, const small_shapes *small,
                              uint64_t *copies) {
    for (uint32_t v = 0; v < whole->vertex_count; v++) {
        uint64_t degree = ranked_degree(whole, v), triangles = whole->vertex_triangles[v];
        uint64_t onward_so_far = 0, square_sides = 0;
        for (uint32_t i = whole->first[v]; i < whole->first[v + 1]; i++) {
            uint64_t onward = ranked_degree(whole, whole->neighbours[i]) - 1;
            copies[PATH_5] += onward * onward_so_far;
            copies[TADPOLE] += onward * (triangles - whole->edge_triangles[whole->edge_of[i]]);
            onward_so_far += onward;
            square_sides += whole->edge_squares[whole->edge_of[i]];
        }
        copies[STAR] += choose_4(degree);
        copies[FORK] += choose_2(degree - 1) * onward_so_far;
        copies[CRICKET] += triangles * choose_2(degree - 2);
        copies[BANNER] += square_sides / 2 * (degree - 2);
        copies[BOWTIE] += choose_2(triangles);
    }
    for (uint32_t e = 0; e < whole->edge_count; e++) {
        uint64_t triangles = whole->edge_triangles[e];
        uint64_t a = ranked_degree(whole, whole->edges[e] >> 32);
        uint64_t b = ranked_degree(whole, whole->edges[e]);
        copies[BULL] += triangles * (a - 2) * (b - 2);
        copies[DART] += choose_2(triangles) * (a + b - 6);
        copies[HOUSE] += triangles * whole->edge_squares[e];
        copies[BOOK] += choose_3(triangles);
    }
    const uint64_t *of_4 = small->of_4;
    copies[PATH_5] -= 4 * of_4[SQUARE] + 2 * of_4[PAW] + 3 * small->of_3[TRIANGLE];
    copies[FORK] -= 2 * of_4[PAW];
    copies[TADPOLE] -= 4 * of_4[DIAMOND];
    copies[BANNER] -= 2 * of_4[DIAMOND];
    copies[BOWTIE] -= 2 * of_4[DIAMOND];
    copies[BULL] -= 2 * of_4[DIAMOND];
    copies[HOUSE] -= 4 * of_4[DIAMOND];
    copies[PENTAGON] = whole->pentagons;
}

/* Makes `around` the subgraph of v's neighbours. Returns how many diamonds have v as a tip. */
static uint64_t copy_neighbourhood(const ranked_graph *whole, uint32_t v, ranked_graph *around) {
    const uint32_t *near = whole->neighbours + whole->first[v];
    uint64_t diamonds = 0;
    around->vertex_count = ranked_degree(whole, v);
    around->edge_count = 0;
    for (uint32_t i = 0; i < around->vertex_count; i++) whole->marks[near[i]] = i + 1;
    for (uint64_t i = 0; i < around->vertex_count; i++)
        for (uint32_t j = whole->upper[near[i]]; j < whole->first[near[i] + 1]; j++) {
            uint32_t mark = whole->marks[whole->neighbours[j]];
            if (!mark) continue;
            around->edges[around->edge_count++] = i << 32 | (mark - 1);
            diamonds += whole->edge_triangles[whole->edge_of[j]] - 1;
        }
    ranked_mark(whole, v, 0);
    ranked_link(around);
    return diamonds;
}

/* A shape in which one vertex is next to all the others is a smaller shape among its neighbours. */
static bool count_by_neighbourhoods(const ranked_graph *whole, ranked_graph *around,
                                    uint64_t *copies, work_context *context, failure *why) {
    for (uint32_t v = 0; v < whole->vertex_count; v++) {
        if (!whole->vertex_triangles[v]) continue;
        uint64_t degree = ranked_degree(whole, v), diamonds = copy_neighbourhood(whole, v, around);
        if (!context_continue(context, why) || !ranked_count_cycles(around, false, context, why))
            return false;
        small_shapes inner = count_small_shapes(around);
        copies[KITE] += diamonds * (degree - 2) - 3 * inner.of_3[TRIANGLE];
        copies[LOLLIPOP] += inner.of_3[TRIANGLE] * (degree - 3);
        copies[GEM] += inner.of_4[PATH_4];
        copies[WHEEL] += inner.of_4[SQUARE];
        copies[HATTED_CLIQUE] += inner.of_4[PAW];
        copies[NEAR_CLIQUE] += inner.of_4[DIAMOND];
    }
    copies[HATTED_CLIQUE] /= 2; /* it has two such vertices */
    copies[NEAR_CLIQUE] /= 3;
    return true;
}

/* The diamonds whose tips are v and a lower w, and whose chord runs from a to a lower b, each times
 * the other paths from v to w. `others` is scratch, by vertex, and is 0 between calls. */
static uint64_t broken_wheels_at(const ranked_graph *whole, uint32_t v, uint32_t a,
                                 uint32_t *others) {
    const uint32_t *near = whole->neighbours + whole->first[a];
    uint64_t count = 0;
    for (const uint32_t *w = near; *w < v; w++) others[*w] = whole->paths[*w] - 2;
    for (const uint32_t *b = near; b < whole->neighbours + whole->upper[a]; b++)
        if (whole->marks[*b])
            for (const uint32_t *w = whole->neighbours + whole->first[*b]; *w < v; w++)
                count += others[*w];
    for (const uint32_t *w = near; *w < v; w++) others[*w] = 0;
    return count;
}

/* The shapes in which two vertices have three common neighbours. This is the one step that is
 * quadratic in a hub's degree, though only in its neighbours of degree 3 or more. */
static bool count_by_pairs(const ranked_graph *whole, uint32_t *scratch, uint64_t *copies,
                           work_context *context, failure *why) {
    for (uint32_t v = 0; v < whole->vertex_count; v++) {
        if (ranked_degree(whole, v) < 3) continue;
        uint32_t reached_count = ranked_count_paths(whole, v, whole->first[v + 1]);
        if (!context_continue(context, why)) return false;
        ranked_mark(whole, v, true);
        for (uint32_t i = whole->first[v]; i < whole->first[v + 1]; i++) {
            if (!whole->edge_triangles[whole->edge_of[i]]) continue;
            copies[BROKEN_WHEEL] += broken_wheels_at(whole, v, whole->neighbours[i], scratch);
            if (i % 64 == 0 && !context_continue(context, why)) return false;
        }
        ranked_mark(whole, v, false);
        for (uint32_t r = 0; r < reached_count; r++) {
            copies[BIPARTITE] += choose_3(whole->paths[whole->reached[r]]);
            whole->paths[whole->reached[r]] = 0;
        }
    }
    return true;
}

static bool count_shapes(ranked_graph *whole, ranked_graph *around, uint32_t size, uint64_t *counts,
                         work_context *context, failure *why) {
    if (!ranked_count_cycles(whole, size == 5, context, why)) return false;
    small_shapes small = count_small_shapes(whole);
    if (size == 3) {
        memcpy(counts, small.of_3, sizeof small.of_3);
        keep_induced(counts, COPIES_OF_3, COUNT_OF(COPIES_OF_3));
    } else if (size == 4) {
        memcpy(counts, small.of_4, sizeof small.of_4);
        if (!count_cliques(whole, size, &counts[CLIQUE_4], context, why)) return false;
        keep_induced(counts, COPIES_OF_4, COUNT_OF(COPIES_OF_4));
    } else {
        count_by_formulas(whole, &small, counts);
        if (!count_by_neighbourhoods(whole, around, counts, context, why) ||
            !count_by_pairs(whole, around->marks, counts, context, why) ||
            !count_cliques(whole, size, &counts[CLIQUE_5], context, why))
            return false;
        keep_induced(counts, COPIES_OF_5, COUNT_OF(COPIES_OF_5));
    }
    return true;
}

bool graphlets_count(const adjacency *source, uint32_t size, uint64_t counts[static MOST_GRAPHLETS],
                     work_context *context, failure *why) {
    size_t vertices = source->vertex_count, edges = source->first[vertices] / 2;
    memset(counts, 0, MOST_GRAPHLETS * sizeof *counts);
    growing_claim claim = {context};
    if (!claim_grow(&claim, 2 * ranked_size(vertices, edges), why)) return false;
    ranked_graph whole, around = {0};
    bool counted = (ranked_open(&whole, vertices, edges) &&
                    (size < 5 || ranked_open(&around, vertices, edges))) ||
                   failure_no_memory(why);
    if (counted) ranked_copy(&whole, source);
    counted = counted && count_shapes(&whole, &around, size, counts, context, why);
    ranked_close(&whole);
    ranked_close(&around);
    claim_release(&claim);
    return counted;
}
