#include "server/service/paging.h"

#include "core/base/text.h"
#include "store/corpora.h"

static const graph *superseded_of(corpus *owner, const graph *stub) {
    pthread_mutex_lock(&owner->lock);
    const graph *whole = graph_retain(stub->superseded);
    pthread_mutex_unlock(&owner->lock);
    return whole;
}

/* Takes over the caller's reference. */
static void set_superseded(corpus *owner, const graph *stub, const graph *whole) {
    pthread_mutex_lock(&owner->lock);
    const graph *before = stub->superseded;
    ((graph *)stub)->superseded = whole;
    pthread_mutex_unlock(&owner->lock);
    graph_release(before);
}

/* `whole` holds what the stub's row has now, if anything. */
static bool settle(corpus *owner, const graph *stub, const graph **whole, failure *why) {
    if (*whole && graph_equal(*whole, stub)) return true;
    graph_release(*whole);
    if ((*whole = superseded_of(owner, stub))) return true;
    if (owner->deleted)
        return failure_set(why, FAILURE_CONFLICT, "corpus_deleted",
                           "The corpus \"%s\" was deleted as this request began.", owner->name);
    return failure_set(why, FAILURE_INTERNAL, "damaged_graph",
                       "The graph \"%.*s\" is missing from the database. Restore it from a backup.",
                       SHORTENED(graph_id(stub), 100));
}

static bool read_whole(service *owner, const corpus_view *view, const graph *const *graphs,
                       size_t count, uint64_t *sequences, const graph **whole, failure *why) {
    const snapshot *stored = view->state.graphs;
    place at = {0};
    for (size_t i = 0; i < count; i++)
        sequences[i] = graphs[i]->is_stub && snapshot_locate(stored, graphs[i], &at)
                           ? snapshot_sequence(stored, at)
                           : NO_SEQUENCE;
    bool read = store_load_graphs(owner->store, view->corpus->id, sequences, count, whole, why);
    for (size_t i = 0; read && i < count; i++)
        read = graphs[i]->is_stub ? settle(view->corpus, graphs[i], &whole[i], why)
                                  : (bool)(whole[i] = graph_retain(graphs[i]));
    return read;
}

bool paging_read_graphs(service *owner, const corpus_view *view, const graph **graphs, size_t count,
                        work_context *context, failure *why) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) bytes += graph_footprint(graphs[i]->size);
    if (!context_reserve(context, bytes, why)) return false;
    uint64_t *sequences = ALLOCATE(uint64_t, count);
    const graph **whole = ALLOCATE_ZEROED(const graph *, count);
    bool read = ((sequences && whole) || failure_no_memory(why)) &&
                read_whole(owner, view, graphs, count, sequences, whole, why);
    for (size_t i = 0; whole && i < count; i++)
        if (read)
            graphs[i] = whole[i];
        else
            graph_release(whole[i]);
    if (!read) context_unreserve(context, bytes);
    free(sequences);
    free(whole);
    return read;
}

const graph *paging_read_graph(service *owner, const corpus_view *view, const graph *stub,
                               work_context *context, failure *why) {
    return paging_read_graphs(owner, view, &stub, 1, context, why) ? stub : NULL;
}

void paging_discard(const graph *whole, work_context *context) {
    if (whole) context_unreserve(context, graph_footprint(whole->size));
    graph_release(whole);
}

/* ---- Writes ---- */

/* The stub that a change replaces or removes. New graphs come last, and have none. */
static const graph *changed_stub(const corpus_view *now, const graph_change *change) {
    if (change->sequence >= now->state.next_sequence) return NULL;
    return snapshot_graph(now->state.graphs, snapshot_seek(now->state.graphs, change->sequence));
}

bool paging_supersede(service *owner, const corpus_view *now, const graph_change *changes,
                      size_t count, work_context *context, failure *why) {
    for (size_t done = 0, size;; done += size) {
        const graph *stubs[BLOCK_CAPACITY], *whole[BLOCK_CAPACITY];
        for (size = 0; size < MIN(count - done, BLOCK_CAPACITY); size++)
            if (!(whole[size] = stubs[size] = changed_stub(now, &changes[done + size]))) break;
        if (!size) return true;
        if (!context_continue(context, why) ||
            !paging_read_graphs(owner, now, whole, size, context, why))
            return false;
        for (size_t i = 0; i < size; i++) set_superseded(now->corpus, stubs[i], whole[i]);
    }
}

void paging_reinstate(const corpus_view *now, const graph_change *changes, size_t count) {
    const graph *stub;
    for (size_t i = 0; i < count && (stub = changed_stub(now, &changes[i])); i++)
        set_superseded(now->corpus, stub, NULL);
}

/* ---- Reading ahead ---- */

const graph *graph_reader_read(graph_reader *self, place at, failure *why) {
    enum { MOST_BYTES_AHEAD = 64 << 10 };
    const snapshot *stored = self->view->state.graphs;
    size_t position = snapshot_position(stored, at);
    if (position >= self->first && position < self->first + self->count)
        return self->graphs[position - self->first];

    size_t wanted = position == self->first + self->count ? 2 * self->count + 1 : 1, count = 0;
    graph_reader_close(self);
    for (size_t bytes = 0; count < MIN(wanted, MOST_READ_AHEAD) && snapshot_holds(stored, at);
         snapshot_advance(stored, &at)) {
        if ((bytes += snapshot_graph(stored, at)->size) > MOST_BYTES_AHEAD && count) break;
        self->graphs[count++] = snapshot_graph(stored, at);
    }
    if (!paging_read_graphs(self->owner, self->view, self->graphs, count, self->context, why))
        return NULL;
    self->first = position;
    self->count = count;
    return self->graphs[0];
}

void graph_reader_close(graph_reader *self) {
    while (self->count) paging_discard(self->graphs[--self->count], self->context);
}
