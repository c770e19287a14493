#include "server/service/load.h"

#include "server/service/calibrations.h"
#include "store/corpora.h"
#include "store/features.h"

/* Each task reads the graphs of so many sequence numbers. */
enum { SEQUENCES_A_TASK = 1 << 16 };

typedef struct {
    catalog *catalog;
    store *source;
    pool *threads;
    int64_t corpus;
    buffer *ranges; /* graph_change, for each task */
} loading;

static bool load_range(void *closure, size_t task, failure *why) {
    const loading *job = closure;
    buffer stubs = {0}; /* not in place, or threads would fight over one cache line */
    bool read = store_load_stubs(job->source, job->corpus, task * SEQUENCES_A_TASK,
                                 (task + 1) * SEQUENCES_A_TASK, &stubs, why);
    job->ranges[task] = stubs;
    return read;
}

static void release_stubs(buffer *changes) {
    for (size_t i = 0; i < BUFFER_COUNT(changes, graph_change); i++)
        graph_release(BUFFER_ITEMS(changes, graph_change)[i].graph);
    buffer_free(changes);
}

static bool load_stubs(loading job, const corpus *loaded, buffer *changes, failure *why) {
    size_t tasks = howmany(loaded->state.next_sequence, SEQUENCES_A_TASK);
    job.corpus = loaded->id;
    if (!(job.ranges = ALLOCATE_ZEROED(buffer, tasks))) return failure_no_memory(why);
    bool read = pool_run(job.threads, tasks, load_range, &job, why);
    for (buffer *range = job.ranges; range < job.ranges + tasks; range++) {
        buffer_append(changes, range->data, range->size);
        (changes->failed ? release_stubs : buffer_free)(range);
    }
    free(job.ranges);
    return read && (!changes->failed || failure_no_memory(why));
}

/* A stored synopsis serves only the very segment that it was made for, so segments start where
 * those of the default kernel do. */
static bool mark_segments(store *source, corpus *loaded, graph_change *changes, size_t count,
                          failure *why) {
    feature_set set = {loaded->id, calibrations_default_synopses(loaded)};
    buffer starts = {0};
    bool read = !*set.key.text || store_list_sequences(source, &set, &starts, why);
    for (size_t i = 0; read && count && i < BUFFER_COUNT(&starts, uint64_t); i++) {
        graph_change *first = bsearch(BUFFER_ITEMS(&starts, uint64_t) + i, changes, count,
                                      sizeof *changes, compare_uint64);
        if (first) first->starts_segment = true;
    }
    buffer_free(&starts);
    return read;
}

static bool load_graphs(const loading *job, corpus *loaded, failure *why) {
    buffer changes = {0};
    bool read = load_stubs(*job, loaded, &changes, why);
    graph_change *items = BUFFER_ITEMS(&changes, graph_change);
    size_t count = BUFFER_COUNT(&changes, graph_change);
    if ((read = read && mark_segments(job->source, loaded, items, count, why))) {
        snapshot_release(loaded->state.graphs);
        loaded->state.graphs = snapshot_apply(NULL, items, count);
    }
    release_stubs(&changes);
    return read && (loaded->state.graphs || failure_no_memory(why));
}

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
                calibrations_load(job->source, loaded, why) && load_graphs(job, loaded, why) &&
                catalog_make_room(job->catalog, why);
    if (read) catalog_add(job->catalog, loaded);
    corpus_release(loaded);
    return read;
}

catalog *load_catalog(store *source, pool *threads, failure *why) {
    catalog *loaded = catalog_new(why);
    if (loaded && store_each_corpus(source, load_corpus, &(loading){loaded, source, threads}, why))
        return loaded;
    catalog_free(loaded);
    return NULL;
}

bool load_cached_sets(service *owner, failure *why) {
    bool listed = true;
    for (corpus *each = NULL; (each = catalog_next(owner->catalog, each));) {
        buffer rows = {0};
        feature_key synopses = calibrations_default_synopses(each);
        listed = listed && store_list_feature_sets(owner->store, each->id, &rows, why);
        for (size_t i = 0; listed && i < BUFFER_COUNT(&rows, feature_set_row); i++) {
            const feature_key *key = &BUFFER_ITEMS(&rows, feature_set_row)[i].key;
            listed = feature_keys_equal(key, &each->state.default_key) ||
                     feature_keys_equal(key, &synopses) ||
                     eviction_touch(&owner->cached_sets, each, key) || failure_no_memory(why);
        }
        eviction_note_stored(&owner->cached_sets, each, &rows);
        buffer_free(&rows);
        if (snapshot_is_fragmented(each->state.graphs)) write_queue_add(&owner->write_queue, each);
    }
    return listed;
}
