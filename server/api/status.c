/* What the server says about itself. */
#include <sys/stat.h>

#include "core/base/embed.h"
#include "core/simd/simd.h"
#include "server/api/request.h"
#include "server/json/kernel_schema.h"
#include "server/machine.h"
#include "server/service/catalog.h"
#include "server/service/jobs.h"

EMBED(openapi_spec, "server/api/openapi.json");

bool get_health(http_request *request, failure *why) {
    const service *state = http_application(request);
    json_writer out = {0};
    write_begin_object(&out);
    write_string_member(&out, "status", "ok");
    write_string_member(&out, "version", GRAPHKIN_VERSION);
    write_integer_member(&out, "threads", pool_threads(state->pool));
    write_string_member(&out, "simd", simd_name(simd_chosen()));
    write_end_object(&out);
    return reply_json(request, 200, &out, why);
}

bool get_readiness(http_request *request, failure *why) {
    return http_ready(request, why) && get_health(request, why);
}

/* The file holds all but the schemas that follow from the kernels' declarations. */
bool get_openapi(http_request *request, failure *why) {
    static const char SCHEMAS[] = "\"schemas\": {";
    const char *rest = strstr(openapi_spec, SCHEMAS) + strlen(SCHEMAS);
    json_writer out = {0};
    buffer_append(&out.text, openapi_spec, rest - openapi_spec);
    write_kernel_schemas(&out);
    write_serialized(&out, (span){rest, openapi_spec_end - rest});
    return http_reply(request, 200, "application/json", &out.text, why);
}

static uint64_t database_bytes(const char *db) {
    char path[PATH_MAX + sizeof "-wal"];
    struct stat file = {0}, log = {0};
    /* SQLite follows symbolic links, and keeps the log beside the file that they lead to. */
    if (realpath(db, path) && stat(path, &file) == 0) {
        memcpy(strchr(path, '\0'), "-wal", sizeof "-wal");
        stat(path, &log);
    }
    return file.st_size + log.st_size;
}

/* A metric's samples must be together, so each has a buffer while the corpora are walked once. */
static void write_corpus_metrics(buffer *out, catalog *all) {
    static const struct {
        const char *name, *help;
    } SIZES[] = {{"graphkin_corpus_graphs", "Graphs in each corpus."},
                 {"graphkin_corpus_vertices", "Vertices in each corpus."},
                 {"graphkin_corpus_edges", "Edges in each corpus."}};
    buffer samples[COUNT_OF(SIZES)] = {0};
    for (corpus *each = NULL; (each = catalog_next(all, each));) {
        corpus_view view = corpus_look(each);
        const graph_totals *totals = &view.state.graphs->totals;
        uint64_t values[COUNT_OF(SIZES)] = {totals->graphs, totals->vertices, totals->edges};
        corpus_view_release(&view);
        for (size_t i = 0; i < COUNT_OF(SIZES); i++)
            http_write_sample(&samples[i], SIZES[i].name, "corpus", each->name, values[i]);
    }
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        http_describe_metric(out, SIZES[i].name, SIZES[i].help);
        buffer_append(out, samples[i].data, samples[i].size);
        out->failed |= samples[i].failed;
        buffer_free(&samples[i]);
    }
}

bool get_metrics(http_request *request, failure *why) {
    const service *state = http_application(request);
    const struct {
        const char *name, *help;
        uint64_t value;
    } metrics[] = {
        {"graphkin_pairs_solved_total", "Pairs of graphs compared in full.",
         state->totals.pairs_solved},
        {"graphkin_pairs_pruned_total", "Pairs ruled out by a bound.", state->totals.pairs_pruned},
        {"graphkin_cache_relabeled_total", "Graphs whose features were computed.",
         state->cache.relabeled},
        {"graphkin_cache_loaded_total", "Graphs whose features were read back.",
         state->cache.loaded},
        {"graphkin_cache_damaged_total", "Stored features found damaged.", state->cache.damaged},
        {"graphkin_cache_evictions_total", "Sets of features dropped for room.",
         state->cached_sets.evictions},
        {"graphkin_cache_bytes", "What the cache takes, in memory or on disk.",
         MAX(state->cached_sets.memory.used, state->cached_sets.stored_bytes)},
        {"graphkin_jobs_queued", "Jobs waiting their turn.", jobs_count(state->jobs, JOB_QUEUED)},
        {"graphkin_jobs_running", "Jobs under way.", jobs_count(state->jobs, JOB_RUNNING)},
        {"graphkin_jobs_failed_total", "Jobs that have failed.", jobs_failures(state->jobs)},
        {"graphkin_database_bytes", "The database file and its write-ahead log.",
         database_bytes(state->config->db)},
        {"graphkin_memory_reserved_bytes", "Claimed by work under way.", state->budget.used},
        {"graphkin_memory_limit_bytes", "The most that work may claim.", state->budget.limit},
        {"process_resident_memory_bytes", "Resident memory.", machine_resident_memory()},
    };
    buffer out = {0};
    http_write_metrics(request, &out);
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        http_write_metric(&out, metrics[i].name, metrics[i].help, metrics[i].value);
    http_describe_metric(&out, "graphkin_build_info", "Always 1, with the version as its label.");
    http_write_sample(&out, "graphkin_build_info", "version", GRAPHKIN_VERSION, 1);
    write_corpus_metrics(&out, state->catalog);
    return http_reply(request, 200, "text/plain; version=0.0.4; charset=utf-8", &out, why);
}
