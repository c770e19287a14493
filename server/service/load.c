#include "server/service/load.h"

#include "server/service/calibrations.h"
#include "store/corpora.h"
#include "store/features.h"

static bool load_graphs(store *source, corpus *loaded, failure *why) {
    buffer changes = {0};
    bool read = store_load_graphs(source, loaded->id, &changes, why);
    const graph_change *items = BUFFER_ITEMS(&changes, graph_change);
    size_t count = BUFFER_COUNT(&changes, graph_change);
    if (read) {
        snapshot_release(loaded->state.graphs);
        loaded->state.graphs = snapshot_apply(NULL, items, count);
    }
    for (size_t i = 0; i < count; i++) graph_release(items[i].graph);
    buffer_free(&changes);
    return read && (loaded->state.graphs || failure_no_memory(why));
}

typedef struct {
    catalog *catalog;
    store *source;
} loading;

static bool load_corpus(void *closure, const corpus_row *row, failure *why) {
    const loading *job = closure;
    corpus *loaded = corpus_new(row->name);
    if (!loaded) return failure_no_memory(why);
    loaded->id = row->id;
    loaded->state.revision = row->revision;
    loaded->state.next_sequence = row->next_sequence;
    loaded->incarnation = row->incarnation;
    loaded->state.tag = row->tag;
    loaded->state.changes = row->changes;
    bool read = corpus_read_settings(row->settings, &loaded->state, why) &&
                load_graphs(job->source, loaded, why) &&
                calibrations_load(job->source, loaded, why) && catalog_make_room(job->catalog, why);
    if (read) catalog_add(job->catalog, loaded);
    corpus_release(loaded);
    return read;
}

catalog *load_catalog(store *source, failure *why) {
    catalog *loaded = catalog_new(why);
    if (loaded && store_each_corpus(source, load_corpus, &(loading){loaded, source}, why))
        return loaded;
    catalog_free(loaded);
    return NULL;
}

bool load_cached_sets(service *owner, failure *why) {
    bool listed = true;
    for (corpus *each = NULL; (each = catalog_next(owner->catalog, each));) {
        buffer rows = {0};
        listed = listed && store_list_feature_sets(owner->store, each->id, &rows, why);
        for (size_t i = 0; listed && i < BUFFER_COUNT(&rows, feature_set_row); i++) {
            const feature_key *key = &BUFFER_ITEMS(&rows, feature_set_row)[i].key;
            listed = feature_keys_equal(key, &each->state.default_key) ||
                     eviction_touch(&owner->cached_sets, each, key) || failure_no_memory(why);
        }
        eviction_note_stored(&owner->cached_sets, each, &rows);
        buffer_free(&rows);
    }
    return listed;
}
