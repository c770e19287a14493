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
    self->store = store_open(settings->db, why);
    /* Finishes any deletion that a crash cut short. */
    if (self->store) store_reclaim(self->store, &(work_context){0});
    if (self->store && (self->catalog = load_catalog(self->store, why)) &&
        (self->models = models_new(why)) && (self->write_back = write_back_start(self, why)) &&
        (self->jobs = jobs_start(self, why)))
        return self;
    service_close(self);
    return NULL;
}

void service_close(service *self) {
    if (!self) return;
    jobs_stop(self->jobs);
    write_back_stop(self->write_back);
    models_free(self->models);
    catalog_free(self->catalog);
    store_close(self->store);
    pool_free(self->pool);
    free(self);
}
