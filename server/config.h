/* The command line and the environment, read once at start-up. */
#pragma once

#include <stdio.h>

#include "core/base/common.h"
#include "core/base/failure.h"

#define GRAPHKIN_VERSION "0.2.0"

typedef struct {
    const char *db;        /* --db */
    const char *directory; /* that holds `db`, and so temporary files too */
    bool temporary, stop_on_eof;
    const char *host;
    uint64_t port, threads;
    const char *api_key, *read_key, *keys_file;

    uint64_t max_body;                /* --max-body: 4 GiB, after inflating */
    uint64_t max_graph_bytes;         /* --max-graph-bytes: 64 MiB */
    uint64_t max_vertices;            /* --max-vertices: 1,000,000 */
    uint64_t max_assignment_vertices; /* --max-assignment-vertices: 8,192 */
    uint64_t max_memory;              /* --max-memory: half of the machine's or container's */
    uint64_t max_cache;       /* --max-cache: a quarter of it, for other kernels' features */
    uint64_t max_batch;       /* --max-batch: 10,000 queries in a request */
    uint64_t max_time_limit;  /* --max-time-limit: 3,600 seconds */
    uint64_t max_jobs;        /* --max-jobs: 64 queued */
    uint64_t max_results;     /* --max-results: 64 GiB of jobs' results on disk */
    uint64_t job_lifetime;    /* --job-lifetime: 86,400 seconds */
    uint64_t max_connections; /* --max-connections: 1,024 */
    uint64_t max_requests;    /* --max-requests: 256 under way */
    uint64_t idle_timeout;    /* --idle-timeout: 60 seconds */
    uint64_t drain_timeout;   /* --drain-timeout: 25 seconds */

    bool allow_unauthenticated;
    const char *allowed_hosts, *cors_origins; /* between commas */
    const char *tls_cert, *tls_key;           /* paths */
    const char *simd, *log_level;
} config;

/* Reads the variables, then the flags in `arguments`, which end at NULL and are borrowed. */
bool config_read(config *self, char *const *arguments, failure *why);
void config_free(config *self);

/* Sets `db`, which is borrowed, and `directory` with it. */
bool config_set_db(config *self, const char *db, failure *why);

/* Whether requests need a key. What the keys file holds later on cannot change this. */
static inline bool config_has_keys(const config *self) {
    return self->api_key || self->read_key || self->keys_file;
}

/* Whether the text could be sent as a key: printable ASCII, without spaces. */
bool config_is_key(const char *text);

void config_print_help(FILE *out);
