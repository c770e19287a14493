/* Everything that outlives a request. */
#pragma once

#include <pthread.h>

#include "core/interface/kernel.h"
#include "server/config.h"
#include "server/service/eviction.h"

typedef struct {
    /* Graphs whose features were computed, read back from the database, and found damaged there. */
    atomic_uint_fast64_t relabeled, loaded, damaged;
} cache_totals;

enum { FILL_LOCKS = 1024 };

typedef struct {
    const config *config;
    pool *pool;
    memory_budget budget;
    work_totals totals;
    kernel_limits kernel_limits;
    cache_totals cache;
    write_queue write_queue;
    eviction_list cached_sets;
    pthread_mutex_t fill_locks[FILL_LOCKS];        /* see features.h */
    atomic_uint_fast64_t last_ticket, tickets_out; /* see ordering.h */

    struct store *store;
    struct catalog *catalog;
    struct write_back *write_back;
    struct models *models;
    struct jobs *jobs;
} service;

/* Opens or creates the database, and loads its graphs' stubs. Borrows `settings`. */
service *service_open(const config *settings, failure *why);

/* Call it once no request is under way. */
void service_close(service *self);

/* New work on the service's pool and budget. */
static inline work_context service_context(service *self) {
    return (work_context){.pool = self->pool, .budget = &self->budget, .totals = &self->totals};
}
