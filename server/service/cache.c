#include "server/service/cache.h"

#include "core/base/clock.h"
#include "core/base/hash.h"
#include "server/service/write_back.h"
#include "store/features.h"

/* Beside its features, a graph takes about this much of a block, of the heap and of a page. */
enum { ENTRY_OVERHEAD = 40 };

typedef struct {
    service *owner;
    const corpus_view *view;
    const kernel_spec *spec;
    const feature_key *key;
    work_context *context;

    const block **blocks; /* a segment each, for cache_whole */
} lookup;

/* Notes a use. False when the list is full, so nothing may be kept until the keeper's round. */
static bool touch(const lookup *job, bool changed) {
    corpus *subject = job->view->corpus;
    pthread_mutex_lock(&subject->lock);
    cached_set *set = corpus_find_set(subject, job->key);
    if (!set && subject->set_count < MOST_CACHED_SETS)
        *(set = &subject->sets[subject->set_count++]) = (cached_set){*job->key, .changed = true};
    if (set) {
        set->last_used = clock_seconds();
        set->changed = changed = set->changed || changed;
    }
    pthread_mutex_unlock(&subject->lock);
    if (changed) write_back_wake(job->owner->write_back);
    return set;
}

static bool place_placeholders(const lookup *job, block *filling, failure *why) {
    for (uint32_t i = 0; i < filling->count; i++) {
        if (filling->features[i] || kernel_admits(job->spec, filling->graphs[i],
                                                  job->owner->config->max_assignment_vertices, why))
            continue;
        filling->features[i] = filling->placeholder
                                   ? blob_retain(filling->placeholder)
                                   : kernel_extract(job->spec, NULL, job->context, why);
        if (!(filling->placeholder = filling->features[i])) return false;
    }
    return true;
}

/* Whatever cannot be read is relabeled. */
static void load_stored(const lookup *job, const segment *part, block *filling) {
    feature_counts counts = {0};
    store_load_features(job->owner->store, job->view->corpus->id, job->key, part, filling->features,
                        &counts, &(failure){0});
    job->owner->cache.loaded += counts.loaded;
    job->owner->cache.damaged += counts.damaged;
}

/* Completes `found`, a shelf of this segment, and shelves the result. */
static bool fill(const lookup *job, segment *part, shelf *found, failure *why) {
    block *filling = block_new(part->count);
    if (!filling) return failure_no_memory(why);
    for (uint32_t i = 0; i < part->count; i++) {
        filling->graphs[i] = graph_retain(part->graphs[i]);
        if (found->block) filling->features[i] = blob_retain(found->block->features[i]);
    }
    if (found->block) filling->placeholder = found->block->placeholder;
    block_release(found->block);
    found->block = filling;

    if (!context_continue(job->context, why) || !place_placeholders(job, filling, why))
        return false;
    load_stored(job, part, filling);
    size_t relabeled;
    if (!block_extract(filling, job->spec, &relabeled, job->context, why)) return false;
    job->owner->cache.relabeled += relabeled;
    found->complete = true;
    found->unsaved = found->unsaved || relabeled;
    found->bytes = (size_t)part->count * ENTRY_OVERHEAD;
    for (uint32_t i = 0; i < part->count; i++) found->bytes += filling->features[i]->size;
    if (touch(job, false)) segment_shelve(part, found);
    touch(job, true);
    return true;
}

/* Requests that want the same shelf take turns, so that only the first does the work. Leaves a
 * reference to release in `complete`, also when it fails. */
static bool fill_once(const lookup *job, segment *part, const block **complete, failure *why) {
    pthread_mutex_t *lock =
        &job->owner->fill_locks[hash_text(job->key->text, (uintptr_t)part) % FILL_LOCKS];
    for (struct timespec until;
         until = clock_deadline(0.05), pthread_mutex_timedlock(lock, &until);)
        if (!context_continue(job->context, why)) return false;
    shelf found = segment_shelf(part, job->key);
    bool filled = found.complete || fill(job, part, &found, why);
    pthread_mutex_unlock(lock);
    *complete = found.block;
    return filled;
}

static bool fill_if_missing(void *closure, size_t number, failure *why) {
    const lookup *job = closure;
    return job->blocks[number] ||
           fill_once(job, job->view->state.graphs->segments[number], &job->blocks[number], why);
}

bool cache_whole(service *owner, const corpus_view *view, const kernel_spec *spec,
                 graph_list *whole, work_context *context, failure *why) {
    const snapshot *graphs = view->state.graphs;
    feature_key key = kernel_feature_key(spec);
    size_t count = graphs->segment_count, missing = 0;
    lookup job = {owner, view, spec, &key, context, ALLOCATE_ZEROED(const block *, count)};
    if (!job.blocks) return failure_no_memory(why);
    touch(&job, false);
    for (size_t s = 0; s < count; s++) {
        shelf found = segment_shelf(graphs->segments[s], &key);
        if (found.complete)
            job.blocks[s] = found.block;
        else
            block_release(found.block);
        missing += !found.complete;
    }
    bool made = pool_run(context->pool, missing ? count : 0, fill_if_missing, &job, why) &&
                graph_list_of_blocks(job.blocks, count, whole, why);
    for (size_t s = 0; s < count; s++) block_release(job.blocks[s]);
    free(job.blocks);
    return made;
}

bool cache_one(service *owner, const corpus_view *view, const kernel_spec *spec,
               const feature_key *key, place at, const blob **features, work_context *context,
               failure *why) {
    segment *part = view->state.graphs->segments[at.segment];
    const block *found = segment_shelf(part, key).block;
    bool ready = true;
    if (!found || !found->features[at.offset]) {
        block_release(found);
        found = NULL;
        /* The default kernel's are in the database, and will be wanted again. */
        feature_key usual = kernel_feature_key(&view->state.kernel);
        if (feature_keys_equal(key, &usual))
            ready = fill_once(&(lookup){owner, view, spec, key, context}, part, &found, why);
    }
    *features = ready && found ? blob_retain(found->features[at.offset]) : NULL;
    block_release(found);
    return ready;
}

void cache_forget(corpus *subject, const feature_key *key) {
    pthread_mutex_lock(&subject->lock);
    cached_set *set = corpus_find_set(subject, key);
    if (set) *set = subject->sets[--subject->set_count];
    pthread_mutex_unlock(&subject->lock);
    cache_sweep(subject);
}

void cache_sweep(corpus *subject) {
    corpus_view view = corpus_look(subject);
    feature_key keys[MOST_CACHED_SETS + 1] = {kernel_feature_key(&view.state.kernel)};
    size_t count = 1;
    pthread_mutex_lock(&subject->lock);
    for (size_t i = 0; i < subject->set_count; i++) keys[count++] = subject->sets[i].key;
    pthread_mutex_unlock(&subject->lock);
    for (size_t s = 0; s < view.state.graphs->segment_count; s++)
        segment_keep_only(view.state.graphs->segments[s], keys, count);
    corpus_view_release(&view);
}
