#include "server/service/service.h"

#include "server/service/catalog.h"
#include "server/service/jobs.h"
#include "server/service/load.h"
#include "server/service/models.h"
#include "server/service/write_back.h"
#include "store/store.h"

service *service_open(const config *settings, failure *why) {
    service *self = calloc(1, sizeof *self);
    if (!self || !(self->pool = pool_new(settings->threads))) {
        free(self);
        failure_no_memory(why);
        return NULL;
    }
    for (size_t i = 0; i < FILL_LOCKS; i++) pthread_mutex_init(&self->fill_locks[i], NULL);
    self->config = settings;
    self->budget.limit = settings->max_memory;
    self->kernel_limits.matched_vertices = settings->max_assignment_vertices;
    write_queue_init(&self->write_queue);
    eviction_init(&self->cached_sets, settings->max_cache, &self->write_queue);
    self->store = store_open(settings->db, settings->temporary, why);
    /* Finishes any deletion that a crash cut short. */
    if (self->store) store_reclaim(self->store, &(work_context){0});
    if (self->store && (self->catalog = load_catalog(self->store, self->pool, why)) &&
        load_cached_sets(self, why) && (self->models = models_new(why)) &&
        (self->write_back = write_back_start(self, why)) && (self->jobs = jobs_start(self, why)))
        return self;
    service_close(self);
    return NULL;
}

void service_close(service *self) {
    if (!self) return;
    jobs_stop(self->jobs);
    write_back_stop(self->write_back);
    eviction_free(&self->cached_sets);
    for (corpus *left; (left = write_queue_take(&self->write_queue));) corpus_release(left);
    models_free(self->models);
    catalog_free(self->catalog);
    store_close(self->store);
    pool_free(self->pool);
    free(self);
}
