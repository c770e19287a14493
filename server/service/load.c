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
        feature_key key = kernel_feature_key(&loaded->state.kernel);
        snapshot_release(loaded->state.graphs);
        loaded->state.graphs = snapshot_apply(NULL, items, count, &key);
    }
    for (size_t i = 0; i < count; i++) graph_release(items[i].graph);
    buffer_free(&changes);
    return read && (loaded->state.graphs || failure_no_memory(why));
}

static bool load_sets(store *source, corpus *loaded, failure *why) {
    buffer rows = {0};
    bool read = store_list_feature_sets(source, loaded->id, &rows, why);
    loaded->set_count = read ? MIN(BUFFER_COUNT(&rows, feature_set_row), MOST_CACHED_SETS) : 0;
    for (size_t i = 0; i < loaded->set_count; i++) {
        const feature_set_row *row = &BUFFER_ITEMS(&rows, feature_set_row)[i];
        loaded->sets[i] = (cached_set){row->key, row->bytes};
    }
    loaded->has_stray_sets = BUFFER_COUNT(&rows, feature_set_row) > loaded->set_count;
    buffer_free(&rows);
    return read;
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
    bool read = corpus_read_settings(row->settings, &loaded->state, why) &&
                load_graphs(job->source, loaded, why) && load_sets(job->source, loaded, why) &&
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
