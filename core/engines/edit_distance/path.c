#include "core/engines/edit_distance/path.h"

/* By vertex of the other graph: 1 + the last vertex whose image is next to it, and the half-edge
 * from that image. */
typedef struct {
    uint32_t by, half_edge;
} reached_vertex;

typedef struct {
    const edit_model *model;
    const adjacency *graphs[2];
    mapped_pair *pairs;
    uint32_t *pair_of[2]; /* by vertex: a position in `pairs` */
    reached_vertex *reached;
    buffer *path;
} path_writer;

static uint32_t image_of(const path_writer *self, int side, uint32_t vertex) {
    const mapped_pair *pair = &self->pairs[self->pair_of[side][vertex]];
    return side ? pair->u : pair->v;
}

/* Appends the edges of one graph that the mapping does not keep as they are. An edge that changes
 * its type is listed with the first graph's, unless it is as cheap to delete and insert it. */
static void list_edge_edits(const path_writer *self, int side) {
    const adjacency *from = self->graphs[side], *to = self->graphs[!side];
    const edit_costs *costs = &self->model->costs;
    bool relabels = costs->edge_label < 2 * costs->edge;
    memset(self->reached, 0, to->vertex_count * sizeof *self->reached);
    for (uint32_t x = 0; x < from->vertex_count; x++) {
        uint32_t x_image = image_of(self, side, x);
        if (x_image != MAPPED_DUMMY)
            for (uint32_t i = to->first[x_image]; i < to->first[x_image + 1]; i++)
                self->reached[to->neighbours[i]] = (reached_vertex){x + 1, i};
        for (uint32_t i = from->first[x]; i < from->first[x + 1]; i++) {
            uint32_t y = from->neighbours[i], y_image = image_of(self, side, y);
            if (y < x) continue;
            edit_operation step = {side ? INSERT_EDGE : DELETE_EDGE, {x, y}, {x, y}, {i, i}};
            if (y_image != MAPPED_DUMMY && self->reached[y_image].by == x + 1) {
                uint32_t j = self->reached[y_image].half_edge;
                if (adjacency_type(from, i) == adjacency_type(to, j) || (relabels && side))
                    continue;
                if (relabels)
                    step = (edit_operation){RELABEL_EDGE, {x, y}, {x_image, y_image}, {i, j}};
            }
            BUFFER_PUSH(self->path, edit_operation, step);
            double cost = edit_distance(self->model, step.kind == RELABEL_EDGE ? costs->edge_label
                                                                               : costs->edge);
            self->pairs[self->pair_of[side][x]].cost += cost / 2;
            self->pairs[self->pair_of[side][y]].cost += cost / 2;
        }
    }
}

static void list_vertex_edit(const path_writer *self, mapped_pair *pair) {
    edit_operation step = {RELABEL_VERTEX, {pair->u}, {pair->v}};
    if (pair->u == MAPPED_DUMMY)
        step.kind = INSERT_VERTEX;
    else if (pair->v == MAPPED_DUMMY)
        step.kind = DELETE_VERTEX;
    else if (adjacency_code(self->graphs[0], pair->u) == adjacency_code(self->graphs[1], pair->v))
        return;
    BUFFER_PUSH(self->path, edit_operation, step);
    const edit_costs *costs = &self->model->costs;
    pair->cost += edit_distance(self->model,
                                step.kind == RELABEL_VERTEX ? costs->vertex_label : costs->vertex);
}

bool edit_path(const edit_model *model, const adjacency *a, const adjacency *b,
               edit_explanation *self, failure *why) {
    size_t count = BUFFER_COUNT(&self->mapping, mapped_pair);
    mapped_pair *pairs = BUFFER_ITEMS(&self->mapping, mapped_pair);
    path_writer writer = {model,
                          {a, b},
                          pairs,
                          {ALLOCATE_ZEROED(uint32_t, count), ALLOCATE_ZEROED(uint32_t, count)},
                          ALLOCATE(reached_vertex, count),
                          &self->path};
    bool listed = writer.pair_of[0] && writer.pair_of[1] && writer.reached;
    if (listed) {
        for (size_t i = 0; i < count; i++) {
            if (pairs[i].u != MAPPED_DUMMY) writer.pair_of[0][pairs[i].u] = i;
            if (pairs[i].v != MAPPED_DUMMY) writer.pair_of[1][pairs[i].v] = i;
        }
        list_edge_edits(&writer, 0);
        for (size_t i = 0; i < count; i++) list_vertex_edit(&writer, &pairs[i]);
        list_edge_edits(&writer, 1);
    }
    free(writer.pair_of[0]);
    free(writer.pair_of[1]);
    free(writer.reached);
    return (listed && !self->path.failed) || failure_no_memory(why);
}
